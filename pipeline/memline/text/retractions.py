"""Requests to forget something, or to stop taking it for true, and which statements they mean."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from memline.text.negation import denies
from memline.text.relatives import leading_role, roles_in
from memline.text.request_patterns import CUE, REQUESTS, TOLD, ZH_REQUESTS, ZH_TOLD
from memline.text.terms import keywords
from memline.text.words import has_cjk

_FOR_A_WHILE = re.compile(
    r"\bfor (?:an? (?:moment|second|sec|minute|while|bit)|now|today|tonight|this\b|the (?:moment|sake))"
    r"|\band (?:pretend|imagine|act)\b|暂时|暂且|假装",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"(?:that|this|it|[这那](?:件事|个|条)?)", re.IGNORECASE)
_SENTENCE = re.compile(r"(?:[^\n.!?。！？]|\.(?=\w))+[.!?。！？]?")
_TOLD_BEFORE = re.compile(
    rf"^(?:i know |you know |remember )?(?:earlier,? |last \w+,? )?(?:{TOLD}|you (?:think|remember|have))"
    rf"(?: that)? |^{ZH_TOLD}",
    re.IGNORECASE,
)
_RECALLED = re.compile(
    r"(?:\b(?:since|because|as|given(?: that)?|(?:remember|recall|know|see|noted?|said|mentioned|told me)"
    r"(?: that)?) |^)(?P<claim>your?\b(?! (?:can|could|should|may|might|will|would|need|must|said|told"
    r"|mentioned)\b)[^,;:—.!?]+?)(?= so |[,;:—.!?]|$)"
    r"|^as (?P<being>an? [^,;:—.!?]+), you\b"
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


class ForgetRequest(NamedTuple):
    start: int
    end: int
    claims: list[str]
    """What it takes back. There is none if it points at something that cannot be told."""


def requests_in(text: str, *, reply: str = "", earlier: str = "") -> list[ForgetRequest]:
    """Those in a user's message, which follows their `earlier` one and the assistant's `reply` to that."""
    if not CUE.search(text):
        return []
    searched = _without_quotations(text)
    matches = [found for pattern in _patterns(has_cjk(text)) for found in pattern.finditer(searched)]
    requests: list[ForgetRequest] = []
    for found in sorted(matches, key=lambda each: each.start()):
        start, end = found.span()
        reached = requests[-1].end if requests else 0
        rest = _SENTENCE.match(text, start)
        if start < reached or _FOR_A_WHILE.search(rest[0] if rest else ""):
            continue
        claim = text[slice(*found.span("claim"))].strip() if "claim" in found.re.groupindex else None
        if claim and not _POINTS_BACK.fullmatch(claim):
            requests.append(ForgetRequest(start, end, re.split(r" and (?:that |(?=(?:I|my) ))", claim)))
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
    return [re.compile(each, re.IGNORECASE) for each in REQUESTS + (ZH_REQUESTS if chinese else ())]


def _without_quotations(text: str) -> str:
    """The same length, with code, quoted sentences and the middle of a long text struck out."""
    if len(text) > 2 * _EDGE:
        text = text[:_EDGE] + "\0" * (len(text) - 2 * _EDGE) + text[-_EDGE:]
    quoted = r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|^>[^\n]*"
    return re.sub(quoted, lambda found: "\0" * len(found[0]), text, flags=re.DOTALL | re.MULTILINE)


def _pointing_back(text: str, reached: int, start: int, end: int, reply: str, earlier: str) -> ForgetRequest:
    """It means the sentence before it, or else what the assistant recalled, or else the last remark."""
    before = [each for each in _SENTENCE.finditer(text, reached, start) if key_words(each[0])]
    if before and (claim := _own_claim(before[-1][0])):
        return ForgetRequest(before[-1].start(), end, [claim])
    recalled = list(_recalled(reply))
    if recalled or len(key_words(reply)) > _ACKNOWLEDGEMENT_WORDS:
        return ForgetRequest(start, end, recalled if len(recalled) == 1 else [])
    remarks = _SENTENCE.findall(earlier)
    claim = _own_claim(remarks[0]) if len(remarks) == 1 else None
    return ForgetRequest(start, end, [claim] if claim else [])


def _own_claim(sentence: str) -> str | None:
    claim = _TOLD_BEFORE.sub("", sentence.strip()).strip(" ,.;-—–，。")
    ours = is_personal(claim) or _TOGETHER.search(claim) or claim != sentence.strip(" ,.;-—–，。")
    return claim if ours and not claim.endswith(("?", "？")) else None


def _recalled(reply: str) -> Iterator[str]:
    """What the assistant says of the user, as the user would put it."""
    for sentence in _SENTENCE.findall(reply.replace("’", "'")):
        for found in _RECALLED.finditer(sentence.strip()):
            claim = found["claim"] or found["zh"] or f"I am {found['being']}"
            turned = r"(?i)\b(?:you are|you're|you were|your|you)\b|[你您]"
            if key_words(claim) and claim.lower() != "you're welcome":
                yield re.sub(turned, lambda word: _TURNED[word[0].lower()], claim)
