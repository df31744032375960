"""Whether a statement makes sense to someone who has not read the conversation."""

import re

_CHOICE = re.compile(
    r"\b(?:option|approach|alternative|variant|choice|proposal|suggestion|point|item|step|phase"
    # `Plan three dinners` counts things, and `Plan 3 sounds good` does not.
    r"|plan(?! (?:\d+|two|three) (?!(?:is|was|has|does|sounds|looks|seems|works|makes)\b)\w+s\b))s? #?"
    r"(?:\d{1,2}|(?-i:[A-E])|[b-e]|one|two|three)\b(?!['’-])"
    r"|\b(?:with|prefer|like|pick|choose|do|take) (?:#?\d|(?-i:[A-E]))\W*(?:$|please|pls|then|as well|better)"
    r"|\bthe (?:first|second|third|last|other|former|latter)(?: (?:one|option|approach|version|idea)\b|\W*$)"
    r"|\b(?:like|love|prefer|want|hate|use|keep|take|with) (?:it|that|this|them|those|these|both)"
    r"(?: (?:one|idea|approach|plan|way))?(?: (?:better|more|a lot|too|best|then))?\W*$"
    r"|\b(?:like|love|prefer) (?:the|your|those|these) (?:[\w-]+ ){0,2}"
    r"(?:idea|suggestion|proposal|draft)s?\b(?! of)"
    r"|(?:方案|选项) ?[A-Ea-e一二三四1-4]|第[一二三四1-4][个种](?:方案|吧|\W*$)"
    r"|(?:喜欢|选|要|用)[这那][个种样]\W*$",
    re.IGNORECASE,
)
_OPENS_WITH_PRONOUN = re.compile(
    r"(?:(?:and|but|so|yes|no|ok|yeah|also|because)\W+)*"
    r"(?!it(?:['’]s| is) (?:\w+ ){1,2}that )(?:it|its|they|he|she|(?:this|that|these|those)"
    r"(?=['’]s| (?:is|was|are|were|should|will|would|one)\b))\b"
    r"|[它他她]|[这那](?:个|样|些)?(?:是|应该|要|不)",
    re.IGNORECASE,
)
_ANCHORED = re.compile(
    r"\b(?:i|my|me|we|our|us)\b|我|\bthis is an? .*\b(?:repo|monorepo|project|app|library)\b", re.IGNORECASE
)
_OPENS_WITH_SUBJECT = re.compile(r"(?:(?:and|but|so) )?(?:i|we|my|our)\b|我", re.IGNORECASE)
_EMOTICON_OR_ITEM = re.compile(r"[:;=]-?[()]|(?<![^\s])\w\)(?= )")
# Only before a plain opening, since `OK buttons` and `Well water` are subjects. The judge needs `also`.
_PREAMBLE = re.compile(
    r"(?:(?:yes(?: please)?|yeah|sure|well|so|anyway|by the way|ok(?:ay)?|btw|and|but),? +)+"
    r"(?=(?:i|we|my|our|you|the|there|all|always|never)\b\S* \S+ )",
    re.IGNORECASE,
)


def without_preamble(statement: str) -> str:
    """`ok, but` answers a turn that the reader of a memory does not see."""
    if not (preamble := _PREAMBLE.match(statement)):
        return statement
    rest = statement[preamble.end() :]
    return rest[0].upper() + rest[1:] if statement[0].isupper() else rest


def stands_alone(statement: str, *, cut: bool = False) -> bool:
    """`cut` says that it begins within a sentence."""
    if cut and not _OPENS_WITH_SUBJECT.match(statement):
        return False
    plain = (
        _EMOTICON_OR_ITEM.sub("", statement) if statement.count("(") != statement.count(")") else statement
    )
    if any(plain.count(left) != plain.count(right) for left, right in ("()", "（）")):
        return False
    if statement.endswith((":", "：")):
        return False
    # `Go with option 2, SQLite on the device` says what the option is.
    choice = _CHOICE.search(statement)
    if (
        choice
        and not re.match(r" ?[:(（：—–-]", statement[choice.end() :])
        and not _names_its_object(statement, choice)
    ):
        return False
    return not opens_with_pronoun(statement)


def opens_with_pronoun(statement: str) -> bool:
    """`It should be blue` needs what came before. `It's been a year since I moved` does not."""
    return _OPENS_WITH_PRONOUN.match(statement) is not None and not _ANCHORED.search(statement)


def _names_its_object(statement: str, choice: re.Match[str]) -> bool:
    """`I bought a Kona and I love it` has its antecedent within."""
    return len(statement[: choice.start()].split()) > 4 and not re.search(r"\d|[A-E]\b", choice[0])
