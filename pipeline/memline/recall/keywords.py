"""The words of a question, and what sharing them with a memory is worth."""

from dataclasses import dataclass

import numpy as np

from memline.index.arrays import Index, Mask, Scores
from memline.text.stop_words import PARTICLES, STOP_WORDS
from memline.text.terms import keywords
from memline.text.words import has_cjk

_MAX_KEYWORDS = 48
_MAX_QUESTION_KEYWORDS = 160

# Shares of the question's keywords, and of the memory's.
_CLEARLY_WORDED = 0.4
_LARGELY_QUOTED = 0.25
_MANY_WORDS = 5
# In a memory longer than this, one everyday word is likely to be beside the point.
_BRIEF = 5

# A small store cannot tell by its own counts that these are common.
_EVERYDAY_WORDS = frozenset(
    keywords(
        """work use keep make get go take give put set run try need want like know think see look find say
        tell help start move change add fix show time day year way thing people one two first last new old
        good long short big small much many more some any all not no now just also there here up out please"""
    )
) | {"一下", "一个", "可以", "如何", "没有", "时候", "问题", "东西", "需要", "知道", "已经", "还有"}


@dataclass(frozen=True, slots=True)
class Overlap:
    """For each row of an index."""

    score: Scores
    """BM25, as a share of what a memory with all the question's keywords would get."""
    notable: Mask
    """It shares two words, or one that is not an everyday word."""
    enough: Mask
    """It is relevant on its words alone."""


def is_telling(keyword: str) -> bool:
    return keyword not in STOP_WORDS and PARTICLES.isdisjoint(keyword)


def is_everyday(keyword: str) -> bool:
    return keyword in _EVERYDAY_WORDS


def telling_keywords(text: str) -> list[str]:
    return [keyword for keyword in keywords(text) if keyword not in STOP_WORDS][:_MAX_KEYWORDS]


def distinctive_keywords(telling: list[str]) -> list[str]:
    return [
        keyword for keyword in telling if keyword not in _EVERYDAY_WORDS and PARTICLES.isdisjoint(keyword)
    ]


def overlap(index: Index, pool: Mask, asked: list[str]) -> Overlap:
    """Enough is much of the question in the memory, or much of the memory in a long question."""
    telling = [each for each in asked if is_telling(each)]
    telling = (telling or asked)[:_MAX_QUESTION_KEYWORDS]
    # A single Chinese character is a word only when the question has nothing longer.
    words = [each for each in telling if len(each) > 1 or not has_cjk(each)] or telling
    distinctive = index.keyword_counts(each for each in words if each not in _EVERYDAY_WORDS)
    shared = distinctive + index.keyword_counts(each for each in words if each in _EVERYDAY_WORDS)
    notable = (distinctive >= 1) | (shared >= 2)

    lengths = index.lengths.clip(min=1)
    score = index.keyword_scores(telling, pool)
    if len(asked) > 1:
        score *= np.where((shared == 1) & ~notable, np.minimum(_BRIEF / lengths, 1), 1)
    answers = (score >= _CLEARLY_WORDED) & (notable | (shared == len(words)))
    quoted = (distinctive >= 1) & (shared >= np.clip(_LARGELY_QUOTED * lengths, 2, _MANY_WORDS))
    return Overlap(score, notable, answers | quoted)
