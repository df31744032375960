"""How well each memory answers a question."""

from dataclasses import dataclass

import numpy as np

from memline.recall.index import Index, Mask, Scores
from memline.recall.query import Query
from memline.terms import keywords

_MAX_KEYWORDS = 48
_KEYWORD_WEIGHT = 0.6
_CLEARLY_SIMILAR = 0.3
_FAINTLY_SIMILAR = 0.15
_CLEARLY_WORDED = 0.4

_STOP_WORDS = frozenset(
    keywords(
        """a an the i me my we us our you your he him his she her it its they them their this that these those
        is am are was were be been have has had do does did will would can could should s t m d ll ve re
        to of in on at for with by from as and or but so if about what which who when where why how"""
    )
) | {*"我们你他她它的了吗呢吧啊是在有和什么哪个这那", "我们", "什么", "哪个", "怎么"}


@dataclass(frozen=True, slots=True)
class Relevance:
    """For each row of an index. `parts` explain `values`, which run from 0 to 1."""

    values: Scores
    relevant: Mask
    parts: dict[str, Scores]


def telling_keywords(text: str) -> list[str]:
    return [keyword for keyword in keywords(text) if keyword not in _STOP_WORDS][:_MAX_KEYWORDS]


def relevance(index: Index, pool: Mask, query: Query, vector: Scores | None) -> Relevance:
    """Meaning and keywords are added up, and either can bring a memory in."""
    keyword = index.keyword_scores(telling_keywords(query.text) or keywords(query.text)[:_MAX_KEYWORDS], pool)
    cosine = np.zeros_like(keyword) if vector is None else index.vectors @ vector
    relevant = pool & (
        (cosine >= _CLEARLY_SIMILAR)
        | (keyword >= _CLEARLY_WORDED)
        | ((keyword > 0) & (cosine >= _FAINTLY_SIMILAR))
    )
    fused = (1 - _KEYWORD_WEIGHT) * cosine + _KEYWORD_WEIGHT * keyword
    best = max(float(fused.max(where=relevant, initial=0)), _FAINTLY_SIMILAR)
    return Relevance(np.clip(fused / best, 0, 1), relevant, {"vector": cosine, "keywords": keyword})
