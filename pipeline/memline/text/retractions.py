"""Requests to forget something, or to stop taking it for true, and which statements they mean."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from memline.text.negation import denies
from memline.text.relatives import leading_role, roles_in
from memline.text.terms import keywords
from memline.text.words import has_cjk

_OPENING = r"(?:^|(?<=[\n.!?;:(—–。！？；：]))[ \t]*"
_CLAUSE = r"(?:^|(?<=[\n.!?;:(—–。！？；：,，])|(?<= - )|(?= (?:but|so|please) ))[ \t]*"
_END = r"(?= ?(?:$|[\n!?,;:)—–。！？，；]|\.(?!\w)|- )| (?:because|but|so|and|please|now)\b)"
_LEAD = (
    r"(?:(?:please|pls|kindly|but|and|so|just|now|oh|ok|okay|no|sorry|also|actually|btw|hey|claude"
    r"|(?:can|could|would|will) you|you (?:can|should|must|may|need to)"
    r"|i(?:['’]d like| would like| want| need) you to),? ){0,4}"
)
_CLAIM = r"(?P<claim>(?:[^\n.!?,;:()—–]|[.,:](?=\w)){2,240}?)"
_CLAIM_END = r"(?= ?(?:$|[\n!?;()—–]|[.,:](?!\w)|- )| (?:because|but|please|and(?! (?:that|i|my)\b))\b)"
_SPEAKER = r"(?=(?:i|my|we|our)\b)"
_SUBJECT = r"(?=(?:i|my|we|our|the)\b|(?-i:[A-Z]))"
_FORGET = r"(?:forget|unlearn|stop remembering|no longer remember)"
_ERASE = r"(?:forget|delete|remove|erase|drop|clear|wipe|discard|scrub|purge|retract|get rid of)"
_TOLD = (
    r"(?:i|we)(?:['’]ve| have| had)? (?:ever |once |just |previously |earlier )?"
    r"(?:said|told you|mentioned|shared|wrote)(?: earlier| before)?"
)
_ABOUT = r"(?:about|regarding|concerning|related to|on|of)"
_NOTE = r"(?:memor(?:y|ies)|notes?|records?|facts?|information|info|details?|part|bit)"
_FROM_MEMORY = r" (?:from|out of) (?:your |my |the )?(?:long-term |saved )?(?:memor(?:y|ies)|profile)"
_UNTRUE = (
    r"(?:(?:['’]s| is| are) (?:no longer|not) (?:true|the case)(?: any ?more| any longer)?"
    r"|(?:['’]s| is) no longer (?:correct|accurate|right|valid|current|so)"
    r"| isn['’]?t (?:true|the case)(?: any ?more| any longer)?"
    r"|(?:['’]s not| is not| isn['’]?t) (?:correct|accurate|right|valid) any ?more"
    r"| no longer (?:applies|holds)| does(?: not|n['’]?t) (?:apply|hold) any ?more)"
)
_OUTDATED = rf"(?:{_UNTRUE}|(?:['’]s| is| was) (?:now )?(?:out of date|outdated|wrong|a mistake))"

_ZH_CLAIM = r"(?P<claim>[^\n，。！？；,!?;]{2,80}?)"
_ZH_END = r"[吧啊哦呀]?(?:好吗|可以吗|行吗|吗)?(?=$|[\n，。！？；,!?;.])"
_ZH_ASKS = "(?:请你?|麻烦你?|帮我|你?可以|你?能不能|你能|我希望你|我要你)"
_ZH_LEAD = f"(?:{_ZH_ASKS}|你|那就?|还是|就|对了|另外|现在){{0,3}}"
_ZH_TOLD = (
    "(?:我(?:之前|以前|上次|刚才)?(?:跟你|和你|对你)?(?:说过?|提过|提到过?|告诉过?你)的?)?(?:所有|一切)?"
)
_ZH_OURS = f"(?=我|关于|有关|所有){_ZH_TOLD}(?:关于|有关)?"
_ZH_MATTER = "(?:[这那][件回个]?事[情儿]?|的事[情儿]?|这一点|的?(?:[这那]条|所有|相关)?(?:记忆|信息))"
_ZH_ERASE = "(?:删除|删掉|删了|清除|清掉|抹掉|抹去|去掉|移除)"
_ZH_UNTRUE = (
    "(?:现在|已经|早就|已)*(?:不再(?:是事实|是这样|成立|属实|适用|准确|正确)了?"
    "|不(?:成立|属实|适用|准确|对|是这样的?|是事实|是真的|算数)了|过时了)"
)

# Each names what it takes back, or else has no `claim` and points at what was said before it.
_REQUESTS = (
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:what|everything|anything|all|whatever)(?: that)? "
    rf"(?:(?:{_TOLD}|you (?:know|remember|(?:have )?(?:stored|saved))) {_ABOUT}|(?=about (?:my|our) )about) "
    rf"{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:the fact )?(?:that )?{_CLAIM}{_FROM_MEMORY}(?<!from memory){_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:the fact )?(?:that )?{_SPEAKER}{_CLAIM}{_FROM_MEMORY}{_END}",
    rf"{_CLAUSE}{_LEAD}{_FORGET} (?:that )?{_TOLD} (?:that |(?:anything )?about )?{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_FORGET} (?:(?:about )?the fact )?that {_SUBJECT}{_CLAIM}{_CLAIM_END}",
    rf"{_OPENING}{_LEAD}{_FORGET} (?:all about |about |where |who |when )?{_SPEAKER}{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:all |any )?(?:(?:your|the (?:saved|stored)) {_NOTE}"
    rf"|(?:the |that |my )?(?:memor(?:y|ies)|fact)(?= about| \w+ (?:that )?(?:i|my|we|our|me)\b)) "
    rf"(?:that says|saying that|saying|that|where|{_ABOUT}) {_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_FORGET} the {_NOTE} (?:that|where|{_ABOUT}) {_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}i do(?: not|n['’]?t) want you to (?:remember|know|keep) (?:that |about )?"
    rf"{_SPEAKER}{_CLAIM}(?: any ?more)?{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}i (?:take back|retract) (?:what {_TOLD} about|that|saying(?: that)?) "
    rf"{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}it{_UNTRUE} that {_CLAIM}(?: any ?more)?{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}(?:what {_TOLD} about|(?:the|your) {_NOTE} (?=that (?:i|my|we) )that"
    rf"|your memory {_ABOUT}) {_CLAIM}{_OUTDATED}{_END}",
    rf"{_CLAUSE}{_LEAD}(?:that|this|it){_UNTRUE}{_END}",
    rf"{_CLAUSE}{_LEAD}that(?:['’]s| is) (?:now )?(?:out of date|outdated){_END}",
    rf"{_CLAUSE}{_LEAD}(?:forget (?:about )?that|please forget (?:about )?(?:it|this)|i take (?:that|it) back"
    rf"|(?:forget|delete|erase) (?:that|this) memory){_END}",
    rf"{_OPENING}(?:bitte )?vergiss(?: bitte)?,? dass {_CLAIM}{_CLAIM_END}",
    rf"{_OPENING}(?:por favor,? |s['’]il te pla[iî]t,? )?(?:olvida|oubliez?|esqueça) que "
    rf"{_CLAIM}{_CLAIM_END}",
)
_ZH_REQUESTS = (
    # Without a word that asks, 忘了 and 忘记 tell of something that the speaker forgot.
    f"{_CLAUSE}{_ZH_LEAD}(?:忘掉|{_ZH_ASKS}(?:忘记|忘了)掉?|(?:忘记|忘了)(?=[^，。]*(?:吧|[这那]件事(?!了)))"
    f"|(?:别|不要|不用)再记[着得住]){_ZH_OURS}{_ZH_CLAIM}{_ZH_MATTER}?了?{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把(?:{_ZH_OURS})?{_ZH_CLAIM}{_ZH_MATTER}?从你?的?记忆[里中]?{_ZH_ERASE}掉?{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把?{_ZH_OURS}{_ZH_CLAIM}(?:{_ZH_MATTER}，?|(?<=把)|(?<![了，]))(?<!我)"
    f"(?:{_ZH_ASKS}|你|就|都|给)*(?:忘掉(?!了)|忘[了记]吧|(?<=请)忘记){_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}{_ZH_ERASE}掉?(?:{_ZH_OURS})?{_ZH_CLAIM}的?(?:[这那]条|所有|相关)?记忆{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把(?:{_ZH_OURS})?{_ZH_CLAIM}的?(?:[这那]条|所有|相关)?记忆都?{_ZH_ERASE}{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}从你?的?记忆[里中]?{_ZH_ERASE}掉?(?:{_ZH_OURS})?{_ZH_CLAIM}{_ZH_MATTER}?{_ZH_END}",
    f"{_CLAUSE}{_ZH_OURS}{_ZH_CLAIM}{_ZH_MATTER}，?{_ZH_UNTRUE}{_ZH_END}",
    f"{_CLAUSE}(?:但是?|不过)?(?:[这那](?:个|条|件事|一点)?|(?=现在|已经)){_ZH_UNTRUE}{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}(?:(?:忘掉|{_ZH_ASKS}忘记|忘了(?=.*吧))[这那](?:件事|个|条)"
    f"|把[这那](?:件事|个|条)忘[了掉]){_ZH_END}",
)
# Every request holds one of these, and most messages hold none.
_CUE = re.compile(
    r"forget|unlearn|remember|memor|profile|fact|true|the case|longer|any ?more|date|retract|back|want you to"
    r"|(?:said|told you|mentioned|know|stored|saved|thing) about|your (?:note|record|info)"
    r"|vergiss|olvida|oublie|esqueça|忘|记|不再|过时|不.{1,4}了",
    re.IGNORECASE,
)
_FOR_A_WHILE = re.compile(
    r"\bfor (?:an? (?:moment|second|sec|minute|while|bit)|now|today|tonight|this\b|the (?:moment|sake))"
    r"|\band (?:pretend|imagine|act)\b|暂时|暂且|假装",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"(?:that|this|it|[这那](?:件事|个|条)?)", re.IGNORECASE)
_SENTENCE = re.compile(r"(?:[^\n.!?。！？]|\.(?=\w))+[.!?。！？]?")
_TOLD_BEFORE = re.compile(
    rf"^(?:i know |you know |remember )?(?:earlier,? |last \w+,? )?(?:{_TOLD}|you (?:think|remember|have))"
    rf"(?: that)? |^{_ZH_TOLD}",
    re.IGNORECASE,
)
_RECALLED = re.compile(
    r"(?:\b(?:since|because|as|given(?: that)?|(?:remember|recall|know|see|noted?|said|mentioned|told me)"
    r"(?: that)?) |^)(?P<claim>your?\b(?! (?:can|could|should|may|might|will|would|need|must|said|told"
    r"|mentioned)\b)[^,;:—.!?]+?)(?= so |[,;:—.!?]|$)"
    r"|(?:既然|因为|考虑到|记得|[你您](?:之前|以前|上次)?(?:说过|提到过?))(?P<zh>[^，。！？；]+)",
    re.IGNORECASE,
)
_TURNED = {"you are": "I am", "you're": "I'm", "you were": "I was", "your": "my", "you": "I"}
_TURNED |= {"你": "我", "您": "我"}
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|user)\b|我(?!们)|用户", re.IGNORECASE)
_TOGETHER = re.compile(r"\b(?:we|our|us)\b|我们", re.IGNORECASE)
_CIRCUMSTANCE = re.compile(r" (?:for|since|every|with|after) .*")
_EMPTY_WORDS = frozenset(
    keywords(
        """a an the i me my we us our user is am are was were be been being have has had having do does did
        s t m d ll ve re don not no to of in on at for with by from as and or that it this still now ever"""
    )
) | {*"我们的了在是有个一过着也还很用户不没"}
# A request opens or closes a message. In the middle of a long one, it is part of something pasted.
_EDGE = 1000
_ACKNOWLEDGEMENT_WORDS = 8


class Request(NamedTuple):
    start: int
    end: int
    claims: list[str]
    """What it takes back. There is none if it points at something that cannot be told."""


def requests_in(text: str, *, reply: str = "", earlier: str = "") -> list[Request]:
    """Those in a user's message, which follows their `earlier` one and the assistant's `reply` to that."""
    if not _CUE.search(text):
        return []
    searched = _without_quotations(text)
    matches = [found for pattern in _patterns(has_cjk(text)) for found in pattern.finditer(searched)]
    requests: list[Request] = []
    for found in sorted(matches, key=lambda each: each.start()):
        start, end = found.span()
        reached = requests[-1].end if requests else 0
        rest = _SENTENCE.match(text, start)
        if start < reached or _FOR_A_WHILE.search(rest[0] if rest else ""):
            continue
        claim = text[slice(*found.span("claim"))].strip() if "claim" in found.re.groupindex else None
        if claim and not _POINTS_BACK.fullmatch(claim):
            requests.append(Request(start, end, re.split(r" and (?:that |(?=(?:I|my) ))", claim)))
        elif requests and not text[reached:start].strip(" ,.;，。"):
            # `It's no longer true that …, so forget that` is one request.
            requests[-1] = requests[-1]._replace(end=end)
        else:
            requests.append(_pointing_back(text, reached, start, end, reply, earlier))
    return requests


def is_personal(claim: str) -> bool:
    """It is about the speaker, and not about the work in hand."""
    return _FIRST_PERSON.search(claim) is not None


def key_words(text: str) -> list[str]:
    """Chinese goes by single characters, since a pair may span two words."""
    return [each for each in keywords(text) if each not in _EMPTY_WORDS and not has_cjk(each[1:])]


def is_meant(
    claim: str, statement: str, topics: Iterable[str | None] = (), speaker: str | None = None
) -> bool:
    """Whether the words alone show that a statement says what was taken back."""
    wanted, own = set(key_words(claim)), set(key_words(statement))
    core = set(key_words(_CIRCUMSTANCE.sub("", claim)))
    says_it = wanted <= own.union(*(key_words(topic) for topic in topics if topic))
    if not (wanted and (says_it or (own == core and len(core) > 1))):
        return False
    if is_personal(claim):
        about_another = (role := leading_role(statement)) and role not in roles_in(claim)
        if about_another or not (speaker or is_personal(statement) or _TOGETHER.search(statement)):
            return False
    # A topic, such as `my divorce`, takes whatever was said of it.
    is_clause = re.match(r"(?i)(?:i|we)\b|我(?!的)", claim) or denies(claim)
    return not is_clause or denies(claim) == denies(statement)


@cache
def _patterns(chinese: bool) -> list[re.Pattern[str]]:
    return [re.compile(each, re.IGNORECASE) for each in _REQUESTS + (_ZH_REQUESTS if chinese else ())]


def _without_quotations(text: str) -> str:
    """The same length, with code, quoted sentences and the middle of a long text struck out."""
    if len(text) > 2 * _EDGE:
        text = text[:_EDGE] + "\0" * (len(text) - 2 * _EDGE) + text[-_EDGE:]
    quoted = r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|^>[^\n]*"
    return re.sub(quoted, lambda found: "\0" * len(found[0]), text, flags=re.DOTALL | re.MULTILINE)


def _pointing_back(text: str, reached: int, start: int, end: int, reply: str, earlier: str) -> Request:
    """It means the sentence before it, or else what the assistant recalled, or else the last remark."""
    before = [each for each in _SENTENCE.finditer(text, reached, start) if key_words(each[0])]
    if before and (claim := _own_claim(before[-1][0])):
        return Request(before[-1].start(), end, [claim])
    recalled = list(_recalled(reply))
    if recalled or len(key_words(reply)) > _ACKNOWLEDGEMENT_WORDS:
        return Request(start, end, recalled if len(recalled) == 1 else [])
    remarks = _SENTENCE.findall(earlier)
    claim = _own_claim(remarks[0]) if len(remarks) == 1 else None
    return Request(start, end, [claim] if claim else [])


def _own_claim(sentence: str) -> str | None:
    claim = _TOLD_BEFORE.sub("", sentence.strip()).strip(" ,.;-—–，。")
    ours = is_personal(claim) or _TOGETHER.search(claim) or claim != sentence.strip(" ,.;-—–，。")
    return claim if ours and not claim.endswith(("?", "？")) else None


def _recalled(reply: str) -> Iterator[str]:
    """What the assistant says of the user, as the user would put it."""
    for sentence in _SENTENCE.findall(reply.replace("’", "'")):
        for found in _RECALLED.finditer(sentence.strip()):
            claim = found["claim"] or found["zh"]
            turned = r"(?i)\b(?:you are|you're|you were|your|you)\b|[你您]"
            if key_words(claim) and claim.lower() != "you're welcome":
                yield re.sub(turned, lambda word: _TURNED[word[0].lower()], claim)
