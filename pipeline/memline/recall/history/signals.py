"""What speaks for each candidate: its own words and meaning, and those of the text around it.

A question describes a symptom, and the answer names a cause a few sentences on. So what surrounds an
excerpt counts for more than the excerpt does.
"""

import numpy as np

from memline.index.arrays import Scores
from memline.recall.history.candidates import Candidates, rarity
from memline.recall.history.question import HistoryQuestion
from memline.recall.history.vector_cache import Ids

Signals = dict[str, Scores]

_USUAL_WORDS = 30
_FULL_WORDS = 40
_LENGTH_MATTERS = 0.3
_SATURATION = 1.2
# An excerpt that has no vector yet is taken to be about as near as its words suggest.
_UNKNOWN_COSINE = 0.2
_COSINE_OF_KEYWORDS = 0.5
_NEAR = 3
_PASSAGE = 6
_FADE = 0.87


def signals_of(found: Candidates, question: HistoryQuestion) -> Signals:
    """Each runs from about 0 to 1. Keywords count as a share of what all the question's would."""
    worth = rarity(found.counts, found.total).astype(np.float32)
    worth /= worth.sum() or 1
    length = 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * found.words / _USUAL_WORDS
    keywords = worth @ found.holds * (1 + _SATURATION) / (1 + _SATURATION * length)
    guess = (_UNKNOWN_COSINE * (found.weights > 0)) + _COSINE_OF_KEYWORDS * keywords
    meaning = np.where(np.isnan(found.cosines), guess, found.cosines)
    holds = found.holds.astype(np.float32)
    named = np.isin(question.terms, question.identifiers)
    signals = {
        "keywords": keywords,
        "meaning": meaning,
        "identifiers": found.holds[named].sum(axis=0) / max(named.sum(), 1),
        "keywords_nearby": nearby(found, keywords, _NEAR),
        "meaning_nearby": nearby(found, meaning, _NEAR),
        "keywords_of_passage": worth @ np.maximum(holds, _FADE * nearby(found, holds, _PASSAGE)),
        "keywords_of_message": _pooled(found, found.messages, worth),
        "keywords_of_conversation": _pooled(found, found.conversations, worth),
        "meaning_of_conversation": best_of(found.conversations, meaning),
        "best_of_conversation": best_of(found.conversations, meaning + keywords),
        "length": np.log(found.words.clip(1, _FULL_WORDS)) / np.log(_FULL_WORDS),
        "weight": found.weights,
        "opening": 1 / (1 + found.starts / 800),
        "own_words": found.by_user & question.asks_own_words,
        "period": found.in_period,
    }
    return {name: values.astype(np.float32) for name, values in signals.items()}


def nearby(found: Candidates, values: Scores, reach: int, *, after: bool = True) -> Scores:
    """The best value among the excerpts just before each, and `after` it, fading with distance."""
    best = np.zeros_like(values)
    for step in range(1, reach + 1):
        distance = found.ids[step:] - found.ids[:-step]
        together = (found.conversations[step:] == found.conversations[:-step]) & (distance <= reach)
        fade = np.where(together, _FADE ** (distance - 1.0), 0)
        best[..., step:] = np.maximum(best[..., step:], values[..., :-step] * fade)
        if after:
            best[..., :-step] = np.maximum(best[..., :-step], values[..., step:] * fade)
    return best


def best_of(groups: Ids, values: Scores) -> Scores:
    """For each candidate, the best value in its group."""
    best = np.zeros(groups.max() + 1, values.dtype)
    np.maximum.at(best, groups, values)
    return best[groups]


def _pooled(found: Candidates, groups: Ids, worth: Scores) -> Scores:
    """BM25 of each candidate's message or conversation, as far as the candidates show it."""
    size = np.bincount(groups)
    counts = np.array([np.bincount(groups, holds) for holds in found.holds]).reshape(-1, len(size))
    length = 1 - _LENGTH_MATTERS + _LENGTH_MATTERS * size / size.mean()
    pooled: Scores = (worth @ (counts / (counts + _SATURATION * length)))[groups]
    return pooled
