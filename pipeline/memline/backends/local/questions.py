"""Questions, with or without their mark, and the statements that they carry."""

import re

from memline.text.words import Span, word_count

_AUXILIARY = r"(?:can|could|would|will|should|shall|do|does|did|is|are|am|was|were|have|has)"
_INVERTED = (
    rf"(?!(?:do|have) (?:it|this|that|the|my|our)\b){_AUXILIARY}"
    r" (?:you|i|we|it|there|that|this|my|our|the|he|she|they)\b"
)
_OPENS = re.compile(
    rf"(?:(?:so|and|but|ok|also),? )?(?:{_INVERTED}"
    rf"|(?:what|which|where|when|why|how|who)(?:['’]?s\b| {_AUXILIARY}\b)"
    rf"|(?:what|which|how) (?!i\b|we\b|you\b)\w+ {_AUXILIARY} (?:you|i|we|he|she|they)\b|how to\b)"
    r"|¿|est-ce qu|(?:bin|habe|wohne|arbeite) ich\b|(?:wo|warum|welche[rsn]?|wann|pourquoi|où|quel(?:le)?s?"
    r"|dónde|cómo|cuál|qué|onde|qual|где|почему|هل) ",
    re.IGNORECASE,
)
_CLOSES = re.compile(
    r"(?:[?？؟]|[\u0370-\u03ff];|[吗嗎]|(?<![什怎这那多要])么|[すたん]か|(?:나요|까요|습니까)"
    r"|, (?:right|correct|isn['’]?t it))[\W_]*$",
    re.IGNORECASE,
)
_CHINESE = re.compile(
    r"是不是|有没有|能不能|要不要|会不会|为什么|为啥|怎么|如何|(?:什么|哪里?|哪儿|多少|谁|几岁)(?:来着)?\W*$"
)
_CHINESE_STATES = re.compile("不管|无论|都|也|没什么|不怎么")
CLAUSE_BREAK = re.compile(r"[,;:]\s+|\s+[-–—]+\s+|[，；：—、]+|,(?=[^\x00-\x7f])")
_JOINT = re.compile(rf"{CLAUSE_BREAK.pattern}| (?=(?:so|and|but) )", re.IGNORECASE)
# In a sentence that is known to ask, these are enough to show where the question begins.
_MAY_OPEN = re.compile(
    rf"(?:(?:so|and|but) )?(?:what|which|where|when|why|how|who|any|please|{_AUXILIARY}(?! not)"
    r"|wie|wo|kannst|que|comment|peux-tu)s?\b(?!n['’]t)|帮我|请问|顺便问|能",
    re.IGNORECASE,
)
_GIVEN = re.compile(
    r"(?:\b(?:since|because|given(?: that)?|considering(?: that)?|now that|seeing as)|,(?: as)?| [-–—]) "
    r"(?P<statement>(?:I|im|we|my|our)\b[^?]+)",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r", (?!(?:and|or|but|so|if|when|it|this|that|they|which|like)\b)"
    r"(?P<statement>(?:[\w.'’-]+ ){1,3}(?:is|are|runs?|uses?) [^?]+)$"
)
_BECAUSE = re.compile(r"(?:since|because|given that|now that|as) (?=(?:I|im|we|my|our)\b)", re.IGNORECASE)
_RELATIVE = re.compile(r"(?:which|who|where|when)\b")
# A request takes for granted what it is for: `Any tips for the fig tree I planted in May?`
_GRANTED = re.compile(
    r"\b(?:for|with|to|on|in|of|off|about|suit|fit) (?P<statement>(?:(?:my|our) (?:[\w'’-]+,? ){3}"
    r"|the (?:[\w'’-]+ ){1,5}(?:I|we)(?:['’]ve)? (?:have|had|own|got|keep|bought|\w+ed) )[^?]+)"
)
_SUPPOSES = re.compile(r"(?:\w+,? )?(?:if|when|whether)\b|如果|要是", re.IGNORECASE)
# `We use Flyway, right?` doubts the very thing that it states.
_TAG = re.compile(
    r"(?:right|correct|ok(?:ay)?|no|yes|yeah|or not|\w+n['’]?t \w+|(?:am|do|is|are) (?:I|it|we)(?: not)?"
    r"|(?:is|was) that (?:right|correct|so|true)"
    r"|oder|nicht wahr|¿?(?:verdad|no)|non|n['’]est-ce pas|né|[对是][吧吗]|对不对|是不是)\W*$",
    re.IGNORECASE,
)
_DOUBTS = re.compile(
    r"\b(?:if|when|whether|unless|suppos\w+|imagine|think|thought|sa(?:y|id)|t(?:ell|old) you|mention"
    r"|true|not)\b|n['’]t\b",
    re.IGNORECASE,
)


def asks(sentence: str) -> bool:
    if _CLOSES.search(sentence) or _OPENS.match(sentence):
        return True
    last = CLAUSE_BREAK.split(sentence)[-1]
    if _CHINESE.search(last):
        return not _CHINESE_STATES.search(last)
    return _OPENS.match(last) is not None and not _RELATIVE.match(last)


def statement_in(question: str) -> Span | None:
    """Where a question states something: `I moved to Lisbon` of `I moved to Lisbon, where…?`."""
    if _OPENS.match(question) or _MAY_OPEN.match(question):
        given = _GIVEN.search(question) or _AFTERTHOUGHT.search(question) or _GRANTED.search(question)
        start, end = given.span("statement") if given else (0, 0)
    else:
        because = _BECAUSE.match(question)
        start, end = because.end() if because else 0, _end_of_lead(question)
    said = question[start:end].rstrip()
    whole = word_count(said) >= 2 and not asks(said) and not _SUPPOSES.match(said)
    return (start, start + len(said)) if whole else None


def takes_for_granted(question: str, start: int) -> bool:
    """Whether the words from `start` are assumed, and not supposed or themselves asked about."""
    if any(_TAG.match(question, each.end()) for each in CLAUSE_BREAK.finditer(question)):
        return False
    return not _DOUBTS.search(question, 0, start) and not _SUPPOSES.match(question, start)


def _end_of_lead(question: str) -> int:
    """The question begins at the first clause that opens like one, or else at the last clause."""
    joints = [each for each in _JOINT.finditer(question) if each[0].strip() != "、"]
    opening = (
        each for each in joints if _OPENS.match(question, each.end()) or _MAY_OPEN.match(question, each.end())
    )
    last = (each for each in reversed(joints) if each[0].strip() and not asks(question[: each.start()]))
    joint = next(opening, None) or next(last, None)
    if joint is None or _TAG.match(question, joint.end()) or question.startswith("or ", joint.end()):
        return 0
    return joint.start()
