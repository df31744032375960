"""The lines that need no question: pinned memories, the profile and the overview."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

from memline.context.lines import Line, Section, label_of, memory_line
from memline.context.request import Request
from memline.domain.memory import Memory, MemoryType, Status
from memline.domain.timeline import Timeline
from memline.recall.profile import profile_of
from memline.recall.query import Query
from memline.recall.visibility import View
from memline.store import Connection
from memline.store.memories import lists, overviews

_PAGE = 24
_LEAST_LINE_TOKENS = 10


class Overview:
    def __init__(self, connection: Connection, request: Request, timeline: Timeline) -> None:
        self._connection = connection
        self._request = request
        self._query = query = request.query
        self._timeline = timeline
        self._expiry = timeline.expiry(query.now)
        self._view = View(connection, query.user, timeline, now=query.now, project=query.project)

    def pinned(self) -> list[Line]:
        """A person chose these, so neither confidence nor a template filters them."""
        query = self._query
        ids = lists.ids(
            self._connection,
            query.user,
            expiry=self._expiry,
            status=Status.ACTIVE,
            project=query.project,
            pinned=True,
        )
        ids = [each for each in ids if each not in self._request.exclude]
        records = self._view.current(ids[: self._request.budget // _LEAST_LINE_TOKENS])
        lines = [self._line(record.as_memory(), "pinned") for record in records]
        again = [replace(line, section=Section.PINNED_AGAIN, queue="again", said_at=None) for line in lines]
        return lines + again if self._request.double_anchor else lines

    def profile(self, asked: Query) -> list[Line]:
        """The caller's own types and tags narrow it, and a template's do not."""
        return [
            replace(self._line(memory, "profile"), section=Section.PROFILE, label=label_of(memory))
            for memory in profile_of(self._connection, asked, self._timeline)
            if not memory.pinned
        ]

    def overview(self) -> list[Line]:
        """A project's own come before the user-wide ones, whose facts are left to the profile."""
        summaries = list(islice(self._summaries(), self._query.limit))
        summarised = frozenset().union(*(line.stands_for for line in summaries))
        lines = self._in_turn(summaries, summarised)
        # Members stand for themselves if their summary does not fit.
        return lines + self._in_turn([], frozenset()) if summarised else lines

    def _in_turn(self, summaries: list[Line], without: frozenset[str]) -> list[Line]:
        """Rules, decisions, findings and summaries take turns, so that none crowds out the others."""
        preferences, decisions = (
            self._recent(each, without) for each in (MemoryType.PREFERENCE, MemoryType.DECISION)
        )
        findings, facts = (self._recent(MemoryType.FACT, without, findings=each) for each in (True, False))
        lines = _alternated(preferences, decisions, findings, summaries) + facts
        if self._query.project:
            types = (MemoryType.PREFERENCE, MemoryType.DECISION)
            lines += _alternated(*(self._recent(each, without, user_wide=True) for each in types))
        return lines

    def _summaries(self) -> Iterator[Line]:
        query = self._query
        if query.types:
            return  # A summary mixes types.
        for summary in overviews.summaries(self._connection, query.user, query.project):
            if query.tags and summary.tag not in query.tags:
                continue
            members = overviews.members(self._connection, summary.id)
            if members and self._all_hold(members):
                yield Line(
                    section=Section.SUMMARY,
                    queue="summaries",
                    label="named",
                    name=summary.tag,
                    text=summary.text,
                    project=None if summary.project == query.project else summary.project,
                    stands_for=frozenset(members),
                )

    def _all_hold(self, members: dict[str, bool]) -> bool:
        unsteady = [memory_id for memory_id, can_lapse in members.items() if can_lapse]
        return len(self._view.current(unsteady)) == len(unsteady)

    def _recent(
        self,
        type: MemoryType,
        without: frozenset[str],
        *,
        findings: bool | None = None,
        user_wide: bool = False,
    ) -> list[Line]:
        query = self._query
        if query.types and type not in query.types:
            return []
        place = "" if user_wide else query.project
        ids = overviews.recent(self._connection, query.user, place, type, query.tags, findings=findings)
        wanted = [each for each in ids if each not in without and each not in self._request.exclude]
        queue = "findings" if findings else type
        return [self._line(memory, queue) for memory in islice(self._shown(wanted), query.limit)]

    def _shown(self, ids: list[str]) -> Iterator[Memory]:
        for start in range(0, len(ids), _PAGE):
            for record in self._view.current(ids[start : start + _PAGE]):
                if record.confidence > self._query.min_confidence:
                    yield record.as_memory()

    def _line(self, memory: Memory, queue: str) -> Line:
        return memory_line(memory, queue, within=self._query.project)


def _alternated(*queues: list[Line]) -> list[Line]:
    return [line for turn in zip_longest(*queues) for line in turn if line]
