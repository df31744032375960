"""Recall: filter, rank, and choose the few memories to return."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from memline.config.settings import Settings
from memline.domain.memory import Hit, Status
from memline.domain.records import Record
from memline.domain.timeline import Timeline
from memline.index.arrays import Index, Mask, Scores, best_rows
from memline.recall.counts import gives_a_count, things_counted
from memline.recall.query import Query
from memline.recall.relevance import relevance
from memline.recall.visibility import View
from memline.text.terms import keywords

_RECENT_USE_HALF_LIFE = timedelta(days=7)
_PROJECT_FIRST = 0.005
# Against memories that are about the thing and do not say how many.
_GIVES_THE_COUNT = 0.35
_NEAR_DUPLICATE = 0.9
# A close call: the share of the better score, and the cosine between the two memories.
_NEARLY_AS_GOOD, _ON_ONE_MATTER = 0.9, 0.6
# Of the relevance of the memory that it would overtake.
_BEARS_ON_IT_TOO = 0.4
# Loaded beyond the limit, because recent use can reorder hits and near-duplicates fall out.
_SPARE = 4


@dataclass(slots=True)
class _Ranked:
    record: Record
    row: int
    score: float
    parts: dict[str, float]


class Search:
    """One question against one user's index."""

    def __init__(
        self,
        index: Index,
        view: View,
        query: Query,
        vector: Scores | None,
        settings: Settings,
        timeline: Timeline,
    ) -> None:
        self._index = index
        self._view = view
        self._query = query
        self._settings = settings
        self._relevance = relevance(index, _pool(index, query, timeline), query, vector)
        self._counted = things_counted(query.text)
        self._scores = (
            settings.relevance_weight * self._relevance.values + settings.confidence_weight * index.confidence
        )

    def hits(self) -> list[Hit]:
        chosen: dict[str, _Ranked] = {}
        for ranked, page in self._in_order():
            for each in (*self._newer_than(ranked, page), ranked):
                if each.record.id not in chosen and not any(self._alike(each, c) for c in chosen.values()):
                    chosen[each.record.id] = each
            if len(chosen) >= self._query.limit:
                break
        best = sorted(chosen.values(), key=lambda each: -each.score)[: self._query.limit]
        return [Hit(each.record.as_memory(), round(each.score, 4), each.parts) for each in best]

    def _in_order(self) -> Iterator[tuple[_Ranked, list[_Ranked]]]:
        """The index can only tell what may be current, so records are loaded and checked a page at a time."""
        remaining, page = self._relevance.relevant.copy(), self._query.limit + _SPARE
        while rows := best_rows(self._scores, remaining, page):
            remaining[rows] = False
            records = self._view.current(self._index.ids[row] for row in rows)
            ranked = [self._rank(record) for record in records if self._passes(record)]
            ranked.sort(key=lambda each: (-each.score, -each.record.last_said_at.timestamp()))
            yield from ((each, ranked) for each in ranked)
            page *= 2

    def _newer_than(self, ranked: _Ranked, page: list[_Ranked]) -> list[_Ranked]:
        """A newer memory that may have replaced this one takes its place, if it bears on the question too."""
        if self._relevance.about_the_past:
            return []
        rivals = (
            self._rank(each) for each in self._view.perhaps_replacing(ranked.record) if self._passes(each)
        )
        least = _BEARS_ON_IT_TOO * ranked.parts["relevance"]
        newer = [
            each for each in rivals if self._relevance.relevant[each.row] and each.parts["relevance"] >= least
        ]
        close = (each for each in page if self._wins_a_close_call(each, ranked))
        newer += [replace(each, parts=dict(each.parts)) for each in close]
        newer.sort(key=lambda each: each.record.last_said_at, reverse=True)
        for each in newer:
            if each.score < ranked.score:
                each.parts["newer"] = round(ranked.score - each.score, 4)
                each.score = ranked.score
        return newer

    def _wins_a_close_call(self, one: _Ranked, best: _Ranked) -> bool:
        """Of two memories on one matter that answer about as well, the later is likelier to hold."""
        return (
            _NEARLY_AS_GOOD * best.score <= one.score < best.score
            and one.record.last_said_at > best.record.last_said_at
            and one.record.project == best.record.project
            and self._index.vectors[one.row] @ self._index.vectors[best.row] >= _ON_ONE_MATTER
        )

    def _passes(self, record: Record) -> bool:
        query = self._query
        return (
            record.id in self._index.row_of
            and record.confidence > query.min_confidence
            and (not query.types or record.type in query.types)
            and (not query.tags or not query.tags.isdisjoint(record.tags))
        )

    def _rank(self, record: Record) -> _Ranked:
        row, settings = self._index.row_of[record.id], self._settings
        parts = {name: float(values[row]) for name, values in self._relevance.parts.items()}
        parts |= {"relevance": float(self._relevance.values[row]), "confidence": record.confidence}
        bonuses = {}
        if record.used_at:
            idle = max((self._query.time - record.used_at) / _RECENT_USE_HALF_LIFE, 0)
            bonuses["recent_use"] = settings.recent_use_bonus * 0.5**idle
        if self._query.project and record.project:
            bonuses["project"] = _PROJECT_FIRST
        if self._counted and gives_a_count(record.wording.content, self._counted):
            bonuses["count"] = _GIVES_THE_COUNT
        score = (
            settings.relevance_weight * parts["relevance"] + settings.confidence_weight * record.confidence
        )
        explanation = {name: round(value, 4) for name, value in (parts | bonuses).items()}
        return _Ranked(record, row, score + sum(bonuses.values()), explanation)

    def _alike(self, one: _Ranked, chosen: _Ranked) -> bool:
        """Close vectors alone are not enough: order 78912 and order 78913 are both worth showing."""
        projects = {one.record.project, chosen.record.project} - {None}
        if (
            len(projects) > 1
            or self._index.vectors[one.row] @ self._index.vectors[chosen.row] < _NEAR_DUPLICATE
        ):
            return False
        shown = iter(keywords(chosen.record.wording.content))
        return all(keyword in shown for keyword in keywords(one.record.wording.content))


def _pool(index: Index, query: Query, timeline: Timeline) -> Mask:
    """The rows that can pass the query's filters."""
    pool = index.in_reach(query.project) & index.not_aged_out(query.time - timeline.temporary_life)
    pool &= index.confidence > query.min_confidence
    pool &= index.first_said <= query.as_of.timestamp() if query.as_of else index.with_status(Status.ACTIVE)
    if query.types and not query.as_of:
        pool &= index.of_type(*query.types)
    if query.among is not None:
        pool &= index.with_ids(query.among)
    if query.tags:
        pool &= index.tagged(query.tags)
    return pool
