"""From a question to the few dozen excerpts that are worth reading, each with its score."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from memline.domain.history import Bounds, Excerpt
from memline.index.arrays import Mask, Scores, best_rows
from memline.recall.history.candidates import Candidates, CandidateSearch
from memline.recall.history.question import HistoryQuestion
from memline.recall.history.signals import Signals, signals_of
from memline.recall.history.vector_cache import Likeness, VectorCache
from memline.recall.retracted import Retracted
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.history import excerpt_rows
from memline.text.terms import keywords

WEIGHTS = {
    "keywords": 2.6,
    "meaning": 4.5,
    "identifiers": 2.0,
    "keywords_nearby": 3.8,
    "meaning_nearby": 5.0,
    "keywords_of_passage": 1.5,
    "keywords_of_message": 2.3,
    "keywords_of_conversation": 3.5,
    "meaning_of_conversation": 5.0,
    "best_of_conversation": 4.0,
    "length": 4.0,
    "weight": 2.0,
    "opening": 1.3,
    "own_words": 1.3,
    "period": 6.0,
    "reason": 1.5,
    "asks": -1.5,
}
_ALIKE = 0.5
_SIMILAR = 0.27
_GOOD_COMPANY = 0.55
# A shorter excerpt, such as `Sounds good.`, is a little like anything.
_BRIEF = 4
_SAME_WORDS = 0.8

_REASON = re.compile(
    r"\b(?:because|since|caus(?:e[sd]?|ing)|reason|so that|instead|rather than|otherwise|due to|turns out"
    r"|(?:problem|issue|fix|bug) (?:is|was))\b|因为|由于|原因|导致|所以",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Shortlist:
    found: Candidates
    signals: Signals
    scores: Scores
    excerpts: Mapping[int, Excerpt]
    """By their row among the candidates."""

    def best(self, scores: Scores, most: int) -> list[int]:
        """Rows in order, without those that only repeat a better one. Of equals, the newest is first."""
        rows = sorted(self.excerpts, key=lambda row: (scores[row], self.excerpts[row].said_at), reverse=True)
        shown: dict[int, list[str]] = {}
        for row in rows:
            words = keywords(self.excerpts[row].text)
            if not any(_repeats(words, earlier) for earlier in shown.values()):
                shown[row] = words
            if len(shown) == most:
                break
        return list(shown)


def shortlist(
    runtime: Runtime,
    user_id: str,
    question: HistoryQuestion,
    bounds: Bounds,
    *,
    length: int,
    keywords_only: bool,
    but_not: str | None = None,
) -> Shortlist | None:
    """`but_not` names a conversation to leave out. No model is loaded until some excerpt has a vector."""
    with runtime.database.read() as connection:
        if (user := users.find(connection, user_id)) is None:
            return None
        blocks = [] if keywords_only else runtime.once(VectorCache).current(connection, user)
    likeness = None
    if blocks:
        runtime.check_embedding_model(user.embedding_model)
        likeness = Likeness(blocks, runtime.embedder.embed([question.text])[0])
    with runtime.database.read() as connection:
        if (
            found := CandidateSearch(connection, user, question, likeness).candidates(bounds, but_not)
        ) is None:
            return None
        signals = signals_of(found, question)
        rows = best_rows(_weighed(signals), _bears_on_it(found, signals), length)
        loaded = excerpt_rows.load(connection, user_id, found.ids[rows].tolist(), bounds)
        retracted = Retracted.load(connection, user_id)
    excerpts = {
        row: excerpt
        for row in rows
        if (excerpt := loaded.get(int(found.ids[row]))) and not retracted.hides(excerpt.text, excerpt.said_at)
    }
    signals["reason"], signals["asks"] = np.zeros((2, len(found.ids)), np.float32)
    for row, excerpt in excerpts.items():
        signals["reason"][row] = question.asks_why and bool(_REASON.search(excerpt.text))
        signals["asks"][row] = excerpt.text.endswith(("?", "？"))
    return Shortlist(found, signals, _weighed(signals), excerpts) if excerpts else None


def _weighed(signals: Signals) -> Scores:
    scores: Scores = np.sum([WEIGHTS[name] * values for name, values in signals.items()], axis=0)
    return scores


def _bears_on_it(found: Candidates, signals: Signals) -> Mask:
    """By a word, by its meaning or by its company."""
    company = (signals["best_of_conversation"] >= _GOOD_COMPANY) | (signals["meaning_nearby"] >= _SIMILAR)
    company &= found.weights > 0
    vaguely = (found.cosines >= _SIMILAR) | company
    bearing: Mask = found.holds.any(axis=0) | (found.cosines >= _ALIKE) | (vaguely & (found.words >= _BRIEF))
    return bearing


def _repeats(words: list[str], earlier: list[str]) -> bool:
    """Order 78912 is no repeat of order 78913, nor `tabs over spaces` of `spaces over tabs`."""
    new = set(words).difference(earlier)
    if len(new) > (1 - _SAME_WORDS) * len(words) or any(not word.isalpha() for word in new):
        return False
    if len(words) >= 20:
        return True
    remaining = iter(earlier)
    return all(word in remaining for word in words)
