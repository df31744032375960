"""Which memories a reader should see, at a time and from inside a project."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from memline.domain.memory import Status
from memline.domain.records import LinkKind, MemoryLink, Record
from memline.domain.timeline import Standing, Timeline, connected
from memline.store import Connection
from memline.store.memories import loader


class View:
    """Reads a user's memories as they stand now, or as they stood at `as_of`."""

    def __init__(
        self,
        connection: Connection,
        user: str,
        timeline: Timeline,
        *,
        now: datetime,
        as_of: datetime | None = None,
        project: str | None = None,
    ) -> None:
        self._connection = connection
        self._user = user
        self._timeline = timeline
        self._time = as_of or now
        self._as_of = as_of
        self._project = project
        self._records: dict[str, Record | None] = {}
        self._links: defaultdict[str, dict[str, MemoryLink]] = defaultdict(dict)
        self._linked: set[str] = set()

    def current(self, ids: Iterable[str]) -> list[Record]:
        """Those that are active, in reach of the project and not hidden by it, in the order given."""
        ids = list(ids)
        self._load_with_links(ids)
        records = [record for each in ids if (record := self._records[each]) and self._is_current(record)]
        return [self._as_current(record) for record in records]

    def perhaps_replacing(self, record: Record) -> list[Record]:
        """Current memories, said later, that may have replaced this one. Newest first."""
        last = self._timeline.last_word(record).moment
        later = [
            other
            for other in self._linked_to(record, LinkKind.UNSURE, LinkKind.REPLACES)
            if other.project is None or self._project or other.project == record.project
            if any(saying.moment > last for saying in self._timeline.weighty(other, against=record))
        ]
        later.sort(key=lambda other: self._timeline.last_word(other).moment, reverse=True)
        return self.current(other.id for other in later) if later else []

    def _load_with_links(self, ids: list[str]) -> None:
        if not (unlinked := set(ids) - self._linked):
            return
        for link in loader.links_of(self._connection, unlinked):
            self._links[link.first_id][link.second_id] = self._links[link.second_id][link.first_id] = link
        self._linked |= unlinked
        missing = unlinked.union(*(self._links[each] for each in unlinked)) - self._records.keys()
        found = loader.records(self._connection, self._user, missing)
        for each in missing:
            record = found.get(each)
            self._records[each] = record.until(self._as_of) if record and self._as_of else record

    def _links_of(self, record: Record) -> list[tuple[MemoryLink, Record]]:
        self._load_with_links([record.id])
        return [
            (link, other) for key, link in self._links[record.id].items() if (other := self._records[key])
        ]

    def _linked_to(self, record: Record, *kinds: LinkKind) -> list[Record]:
        return [other for link, other in self._links_of(record) if link.kind in kinds]

    def _is_current(self, record: Record) -> bool:
        if self._project and record.project not in (None, self._project):
            return False
        if self._as_of:
            # What the user has taken back is not recalled by asking about an earlier time.
            status, by, _ = self._standing(record)
            shown = self._records[by] if by and status is Status.REFINED else None
            holds = status is Status.ACTIVE or (shown is not None and shown.status is Status.RETRACTED)
            active = holds and record.status is not Status.RETRACTED
        else:
            active = record.status is Status.ACTIVE and not self._timeline.expired(record, self._time)
        rivals = self._linked_to(record, LinkKind.REPLACES)
        in_project = (rival for rival in rivals if self._project and rival.project == self._project)
        return active and not (record.project is None and self._timeline.successor(record, in_project))

    def _standing(self, record: Record) -> Standing:
        return self._timeline.standing(record, self._links_of, self._time)

    def _as_current(self, record: Record) -> Record:
        if not self._as_of:
            return record
        family = connected([record], self._links_of, LinkKind.REFINES)[1:]
        generals = [each for each in family if self._standing(each)[:2] == (Status.REFINED, record.id)]
        return replace(
            record,
            status=Status.ACTIVE,
            superseded_by=None,
            superseded_at=None,
            refined_by=None,
            generals=generals,
        )
