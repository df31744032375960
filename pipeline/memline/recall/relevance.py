"""How well each memory answers a question. docs/explanation/recall.md gives the rules."""

import math
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from memline.index.arrays import Index, Mask, Scores, best_rows
from memline.recall.clues import dated, identified, spoken_by_someone_named
from memline.recall.keywords import Overlap, overlap
from memline.recall.query import Query
from memline.text.clock import in_zone
from memline.text.dates import periods_in
from memline.text.terms import keywords

# Each is added to a cosine.
_KEYWORD_WEIGHT = 1.0
_DATE_BONUS = 0.3
_IDENTIFIER_BONUS = 0.3
_SPEAKER_BONUS = 0.2

_NEARBY_SHARE = 0.25
_ONE_SITTING = timedelta(hours=1)
_LEADING_MATCHES = 8

_SIMILAR = 0.3
_SIMILAR_IN_THE_PERIOD = 0.15
# When the best match is weak, one that is faint but has this share of it is as likely the answer.
_FAINTLY_SIMILAR = 0.2
_RUNNER_UP = 0.5
# How much less similar a memory may be if it shares a notable word.
_WORTH_OF_A_WORD = 0.1
# Chance likenesses grow with the store. The best match must clear this much more in a large one.
_CHANCE = 0.1
_SMALL_STORE = 20


@dataclass(frozen=True, slots=True)
class Relevance:
    """For each row of an index. `parts` explain `values`, which run from 0 to 1."""

    values: Scores
    relevant: Mask
    parts: dict[str, Scores]
    about_the_past: bool
    """The question names a period that is over, so a newer value is no better an answer."""


def relevance(index: Index, pool: Mask, query: Query, vector: Scores | None) -> Relevance:
    """Meaning and keywords are added up, and either can bring a memory in."""
    asked = keywords(query.text)
    words = overlap(index, pool, asked)
    cosine = np.zeros_like(words.score) if vector is None else index.vectors @ vector
    relevant = _relevant(pool, cosine, words)
    parts = {"vector": cosine, "keywords": words.score}
    fused = cosine + _KEYWORD_WEIGHT * words.score

    if periods := periods_in(query.text, in_zone(query.time, query.timezone)):
        in_period = pool & dated(index, periods)
        relevant |= in_period & ((cosine >= _SIMILAR_IN_THE_PERIOD) | words.notable)
        parts["date"] = in_period * np.float32(_DATE_BONUS)
        fused += parts["date"]
    if (named := identified(index, pool, query.text)).any():
        relevant |= named
        parts["identifier"] = named * np.float32(_IDENTIFIER_BONUS)
        fused += parts["identifier"]
    if index.people:
        parts["speaker"] = spoken_by_someone_named(index, asked) * np.float32(_SPEAKER_BONUS)
        fused += parts["speaker"]

    best = float(fused.max(where=relevant, initial=0)) or 1
    if relevant.any():
        # What was said with the best match often leaves the subject unnamed: `It took two days.`
        beside = index.last_said == index.last_said[np.argmax(np.where(relevant, fused, -1))]
        relevant |= pool & (cosine >= _FAINTLY_SIMILAR) & (beside | (fused >= _RUNNER_UP * best))
        parts["nearby"] = _said_near_a_better_match(index, relevant, fused)
        fused += parts["nearby"]
    past = bool(periods) and all(period.end <= query.time for period in periods)
    return Relevance(np.clip(fused / best, 0, 1), relevant, parts, past)


def _said_near_a_better_match(index: Index, relevant: Mask, matches: Scores) -> Scores:
    """People stay on a subject for a while, so a memory is drawn towards a better one of that hour."""
    gains = np.zeros_like(matches)
    rows = np.flatnonzero(relevant)
    best = best_rows(matches, relevant, _LEADING_MATCHES)
    near = np.abs(index.last_said[rows, None] - index.last_said[best]) <= _ONE_SITTING.total_seconds()
    gains[rows] = _NEARBY_SHARE * (near * (matches[best] - matches[rows, None])).max(axis=1).clip(min=0)
    return gains


def _relevant(pool: Mask, cosine: Scores, words: Overlap) -> Mask:
    """The rows that bear on the question, or none if even the best could be chance."""
    likeness = cosine + words.notable * np.float32(_WORTH_OF_A_WORD)
    chance = _CHANCE * min(math.log10(max(np.count_nonzero(pool) / _SMALL_STORE, 1)), 1)
    if not (pool & (words.enough | (likeness >= _SIMILAR + chance))).any():
        return np.zeros_like(pool)
    relevant: Mask = pool & (words.enough | (likeness >= _SIMILAR))
    return relevant
