"""What a search asks for: its telling words, its periods, and what kind of answer would do."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

from memline.domain.history import Bounds
from memline.recall.query import Query
from memline.text.clock import in_zone
from memline.text.dates import Period, periods_in, without_periods
from memline.text.excerpts import search_terms
from memline.text.identifiers import identifiers
from memline.text.telling_words import EVERYDAY_WORDS, is_distinctive, is_telling
from memline.text.terms import keywords
from memline.text.words import has_cjk

_MOST_TERMS = 48
_MOST_IDENTIFIERS = 12
_MOST_PERIODS = 4

_WHY = re.compile(r"\b(?:why|how come|reasons?|cause[sd]?|what made)\b|为什么|为何|原因", re.IGNORECASE)
_OWN_WORDS = re.compile(
    r"\b(?:(?:did|have|had) i|do i (?:want|like|prefer)|i (?:said|asked|wanted|told))\b"
    r"|\bwhat(?:['’]s| is| was) my\b|我(?:之前|上次|以前)?(?:说|提|要求)",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"^(?!(?:can|could|would|will) (?:you|we)\b)(?s:.*)[?？]|\b(?:why|how|what|which|where|who|remind me)\b"
    r"|为什么|怎么|什么|哪",
    re.IGNORECASE,
)
_POINTS = re.compile(r"\b(?:this|these|those|that (?:one|last)|here)\b|这个|这些|这段|这里", re.IGNORECASE)
# What is said in the course of any work at all.
_ROUTINE = frozenset(
    keywords(
        """ok okay yes yeah yep sure thanks thank great nice fine perfect cool done ahead again continue
        proceed next then let lets stop wait retry undo revert commit push pr edit fail error
        wrong file code"""
    )
) | {"好的", "谢谢", "继续", "提交", "推送", "撤销", "重试", "不错", "代码", "文件"}
# Pairs of Chinese characters overlap, and about every other one is a word.
_WORDS_IN_A_PAIR = 0.6
# They speak of the remembering, and not of what is to be remembered.
_FRAME = frozenset(
    keywords(
        "say said tell told talk discuss happen mention remember recall didn doesn don wasn isn couldn won"
    )
) | {"之前", "上次", "以前", "讨论", "记得", "说过"}


@dataclass(frozen=True, slots=True)
class HistoryQuestion:
    text: str
    """Without the words that name its periods."""
    terms: list[str]
    identifiers: list[str]
    """Those of its terms that are a name from code or a reference number, written as one word."""
    periods: list[Period]
    asks_why: bool
    asks_own_words: bool
    asks: bool
    """It is a question, and not an order or a remark."""
    points: bool
    """It points at what is before the reader: `this`, `these`."""
    subject: float
    """How many of its words could tell one piece of work from another."""

    def narrow(self, bounds: Bounds) -> list[Bounds]:
        """To each of its periods in turn."""
        ends = [(each.start, each.end - timedelta(microseconds=1)) for each in self.periods]
        return [
            replace(bounds, since=max(start, bounds.since or start), until=min(last, bounds.until or last))
            for start, last in ends
        ]


def read(query: Query) -> HistoryQuestion:
    now = in_zone(query.now, query.timezone)
    periods = [each for each in periods_in(query.text, now) if each.start <= now][:_MOST_PERIODS]
    text = " ".join(without_periods(query.text, now).split()) if periods else query.text
    named = _named(text)[:_MOST_IDENTIFIERS]
    # A date can also be a thing that was said: `the March 3 outage`.
    words = search_terms(text) + [each for each in search_terms(query.text) if periods and each.isdigit()]
    telling = [each for each in words if is_telling(each) and each not in _FRAME]
    if not telling:
        telling = words
    # In a long Chinese question the pairs of characters say enough.
    if len(telling) > _MOST_TERMS:
        telling.sort(key=lambda each: len(each) == 1 or each in EVERYDAY_WORDS)
    return HistoryQuestion(
        text=text or query.text,
        terms=list(dict.fromkeys([*named, *telling]))[:_MOST_TERMS],
        identifiers=named,
        periods=periods,
        asks_why=bool(_WHY.search(text)),
        asks_own_words=bool(_OWN_WORDS.search(text)),
        asks=bool(_ASKS.search(text)),
        points=bool(_POINTS.search(text)),
        subject=sum(map(_share_of_a_subject, keywords(text))),
    )


def _named(text: str) -> list[str]:
    whole = ((word, keywords(re.sub("[-_#]", "", word))) for word in identifiers(text))
    return [terms[0] for word, terms in whole if len(terms) == 1 and terms[0] in search_terms(word)]


def _share_of_a_subject(term: str) -> float:
    if len(term) == 1 or not is_distinctive(term) or term in _FRAME or term in _ROUTINE:
        return 0
    return _WORDS_IN_A_PAIR if has_cjk(term) else 1
