"""The thousand or so excerpts that a search looks at closely, however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memline.domain.history import Bounds
from memline.index.arrays import Mask, Scores, best_rows
from memline.recall.history.question import HistoryQuestion
from memline.recall.history.vector_cache import Ids, Likeness
from memline.store import Connection
from memline.store.history import excerpt_rows, full_text
from memline.store.users import User

# By keywords, and as many again by meaning.
NOMINEES = 300
# Of each kind, so many bring the excerpts around them: an answer seldom repeats its question.
WITH_NEIGHBOURS = 40
_NEIGHBOURS = np.arange(-2, 5)
# A term that is in more excerpts than this nominates only the newest of them.
_MOST_POSTINGS = 20_000
_ALL_POSTINGS = 200_000
# When keyword nominees fall outside the bounds, so many are tried before all ids within them are listed.
_SPARE = 4


@dataclass(frozen=True, slots=True)
class Candidates:
    """Columns in the order of the ids, which within a conversation is the order of the text."""

    ids: Ids
    conversations: Ids
    messages: Ids
    starts: Ids
    words: Ids
    weights: Scores
    by_user: Mask
    in_period: Mask
    cosines: Scores
    """NaN where there is no vector."""
    holds: Mask
    """A row for each of the question's terms."""
    counts: NDArray[np.float64]
    """How many of all the user's excerpts hold each term."""
    total: int


class CandidateSearch:
    def __init__(
        self, connection: Connection, user: User, question: HistoryQuestion, likeness: Likeness | None
    ) -> None:
        self._connection = connection
        self._user = user
        self._question = question
        self._likeness = likeness
        self._total, first, last = excerpt_rows.extent(connection, user.id)
        most = min(_MOST_POSTINGS, _ALL_POSTINGS // max(len(question.terms), 1))
        self._spelled = list(map(full_text.Terms(user).of, question.terms))
        postings = [np.array(full_text.postings(connection, term, most), np.int64) for term in self._spelled]
        # A list that was cut short tells how dense the term is.
        self._counts = np.array(
            [len(ids) if len(ids) < most else most * (last - first) / np.ptp(ids) for ids in postings], float
        ).clip(max=self._total)
        self._holders, at = np.unique(np.concatenate([np.zeros(0, np.int64), *postings]), return_inverse=True)
        self._worth = np.bincount(at, np.repeat(rarity(self._counts, self._total), list(map(len, postings))))

    def candidates(self, bounds: Bounds, but_not: str | None) -> Candidates | None:
        """`but_not` names a conversation to leave out."""
        ranked = [self._by_keywords(bounds), self._by_meaning(bounds)]
        for narrowed in self._question.narrow(bounds):
            ranked += [self._by_keywords(narrowed), self._by_meaning(narrowed)]
        around = [(ids[:WITH_NEIGHBOURS, None] + _NEIGHBOURS).ravel() for ids in ranked]
        wanted = np.unique(np.concatenate(ranked + around)).tolist()
        rows = excerpt_rows.places(self._connection, self._user.id, wanted, bounds, but_not)
        return self._columns(sorted(rows, key=itemgetter(0))) if rows else None

    def _by_keywords(self, bounds: Bounds) -> Ids:
        """Of equals, the newest."""
        ranked = self._holders[np.argsort(self._worth, kind="stable")[::-1]]
        if bounds == Bounds() or len(ranked) <= NOMINEES:
            return ranked[:NOMINEES]
        # Where most are within bounds, the rest can wait to fall out as they are loaded.
        if 2 * len(self._ids_within(bounds, among=ranked[:WITH_NEIGHBOURS].tolist())) > WITH_NEIGHBOURS:
            return ranked[:NOMINEES]
        inside = self._ids_within(bounds, among=ranked[: _SPARE * NOMINEES].tolist())
        if len(inside) < WITH_NEIGHBOURS and len(ranked) > _SPARE * NOMINEES:
            inside = self._ids_within(bounds)
        return ranked[np.isin(ranked, inside)][:NOMINEES]

    def _by_meaning(self, bounds: Bounds) -> Ids:
        if (likeness := self._likeness) is None:
            return np.zeros(0, np.int64)
        if bounds.conversations is None:
            inside = likeness.within(bounds)
        else:
            inside = np.isin(likeness.ids, self._ids_within(bounds))
        return likeness.ids[best_rows(likeness.cosines, inside, NOMINEES)]

    def _ids_within(self, bounds: Bounds, among: list[int] | None = None) -> Ids:
        return np.array(excerpt_rows.ids_within(self._connection, self._user.id, bounds, among), np.int64)

    def _columns(self, rows: Sequence[Any]) -> Candidates:
        listed, messages, starts, words, weights, terms, conversations, roles = zip(*rows, strict=True)
        ids = np.array(listed)
        in_period = np.zeros(len(ids), np.bool_)
        for period in self._question.narrow(Bounds()):
            in_period |= np.isin(ids, self._ids_within(period, among=ids.tolist()))
        return Candidates(
            ids=ids,
            conversations=np.unique(conversations, return_inverse=True)[1],
            messages=np.unique(messages, return_inverse=True)[1],
            starts=np.array(starts),
            words=np.array(words),
            weights=np.array(weights, np.float32),
            by_user=np.array([role == "user" for role in roles]),
            in_period=in_period,
            cosines=self._likeness.of(ids) if self._likeness else np.full(len(ids), np.nan, "f4"),
            holds=_holding(self._spelled, terms),
            counts=self._counts,
            total=self._total,
        )


def _holding(asked: list[str], joined: Sequence[str]) -> Mask:
    """For each term that is asked, which excerpts hold it. All are spelled as the index has them."""
    wanted, held = (np.frombuffer(bytes.fromhex(" ".join(each)), np.uint32) for each in (asked, joined))
    owners = np.repeat(np.arange(len(joined)), [each.count(" ") + bool(each) for each in joined])
    holds = np.zeros((len(wanted), len(joined)), np.bool_)
    for row, term in zip(holds, wanted, strict=True):
        row[owners[held == term]] = True
    return holds


def rarity(counts: NDArray[Any], total: int) -> NDArray[np.float64]:
    """BM25's weight for a term that so many of the total hold."""
    weights: NDArray[np.float64] = np.log1p((total - counts + 0.5) / (counts + 0.5))
    return weights
