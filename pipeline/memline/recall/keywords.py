"""The words of a question, and what sharing them with a memory is worth."""

from dataclasses import dataclass

import numpy as np

from memline.index.arrays import Index, Mask, Scores
from memline.text.telling_words import EVERYDAY_WORDS, is_telling
from memline.text.words import has_cjk

_MAX_QUESTION_KEYWORDS = 160

# Shares of the question's keywords, and of the memory's.
_CLEARLY_WORDED = 0.4
_LARGELY_QUOTED = 0.25
_MANY_WORDS = 5
# In a memory longer than this, one everyday word is likely to be beside the point.
_BRIEF = 5


@dataclass(frozen=True, slots=True)
class Overlap:
    """For each row of an index."""

    score: Scores
    """BM25, as a share of what a memory with all the question's keywords would get."""
    notable: Mask
    """It shares two words, or one that is not an everyday word."""
    enough: Mask
    """It is relevant on its words alone."""


def overlap(index: Index, pool: Mask, asked: list[str]) -> Overlap:
    """Enough is much of the question in the memory, or much of the memory in a long question."""
    telling = [each for each in asked if is_telling(each)]
    telling = (telling or asked)[:_MAX_QUESTION_KEYWORDS]
    # A single Chinese character is a word only when the question has nothing longer.
    words = [each for each in telling if len(each) > 1 or not has_cjk(each)] or telling
    distinctive = index.keyword_counts(each for each in words if each not in EVERYDAY_WORDS)
    shared = distinctive + index.keyword_counts(each for each in words if each in EVERYDAY_WORDS)
    notable = (distinctive >= 1) | (shared >= 2)

    lengths = index.lengths.clip(min=1)
    score = index.keyword_scores(telling, pool)
    if len(asked) > 1:
        score *= np.where((shared == 1) & ~notable, np.minimum(_BRIEF / lengths, 1), 1)
    answers = (score >= _CLEARLY_WORDED) & (notable | (shared == len(words)))
    quoted = (distinctive >= 1) & (shared >= np.clip(_LARGELY_QUOTED * lengths, 2, _MANY_WORDS))
    return Overlap(score, notable, answers | quoted)
