"""What is current, worked out from when memories were said and how they bear on each other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from memline.domain.memory import MemoryType, Origin, Status
from memline.domain.records import LinkKind, MemoryLink, Moment, Record, Saying

Links = Callable[[Record], Iterable[tuple[MemoryLink, Record]]]
"""A memory's links, each with the memory at its other end."""


class Standing(NamedTuple):
    status: Status
    by: str | None = None
    """The memory that superseded or refines it."""
    since: datetime | None = None
    """When it was superseded or retracted."""


class Expiry(NamedTuple):
    """A temporary memory has expired if its date is `now` or earlier, or with no date was `said_by` then."""

    now: datetime
    said_by: datetime


@dataclass(frozen=True, slots=True)
class Timeline:
    min_confidence: float
    temporary_life: timedelta

    def standing(self, record: Record, links: Links, now: datetime) -> Standing:
        """For the past, pass records cut by `until`."""
        if retired := self._retired(record, links):
            return retired
        if refinement := self._shown_through(record, links):
            return Standing(Status.REFINED, refinement.id)
        return Standing(Status.EXPIRED if self.expired(record, now) else Status.ACTIVE)

    def successor(self, record: Record, rivals: Iterable[Record]) -> Record | None:
        """The first rival to be said after the memory was last said."""
        found = self._first_after(self.last_word(record).moment, record, rivals)
        return found[0] if found else None

    def weighty(self, rival: Record, *, against: Record) -> list[Saying]:
        """The rival's sayings that can supersede.

        A passing or doubtful remark undoes nothing lasting, and a model undoes nothing that the user said.
        """
        if against.is_users and not rival.is_users:
            return []
        if against.type is not MemoryType.TEMPORARY:
            return self._firm(rival)
        least = min(against.confidence, self.min_confidence)
        return [saying for saying in rival.counted if saying.confidence >= least]

    def last_word(self, record: Record) -> Saying:
        """The saying that a rival has to come after. A weak repeat does not revive a firm memory."""
        return max(self._firm(record) or record.counted, key=lambda saying: saying.moment)

    def expiry(self, now: datetime) -> Expiry:
        return Expiry(now, now - self.temporary_life)

    def expired(self, record: Record, now: datetime) -> bool:
        passing = record.type is MemoryType.TEMPORARY and not record.pinned
        return passing and (record.lasts_until or record.last_said_at + self.temporary_life) <= now

    def _retired(self, record: Record, links: Links) -> Standing | None:
        """It rests on what its neighbours said, and never on their standing."""
        if record.is_request:
            return Standing(Status.REQUEST)
        # Saying the specific thing says the general one too, but not the other way round.
        implied = [self.last_word(each) for each in self._refinements(record, links)]
        last = max([self.last_word(record), *implied], key=lambda saying: saying.moment)
        # Taking back the general thing takes back whatever says it in more detail.
        generals = [other for link, other in links(record) if link.specific_id == record.id]
        requests = [
            other
            for each in (record, *generals)
            for link, other in links(each)
            if link.kind is LinkKind.RETRACTS
        ]
        asking = [saying for each in requests for saying in each.counted]
        if asked := [each.said_at for each in asking if each.moment > last.moment or not record.is_users]:
            return Standing(Status.RETRACTED, since=min(asked))
        rivals = [
            other
            for link, other in links(record)
            if link.kind is LinkKind.REPLACES and other.project == record.project
        ]
        if found := self._first_after(last.moment, record, rivals):
            return Standing(Status.SUPERSEDED, found[0].id, found[1].said_at)
        if overruled := [at for at in record.overruled if at >= last.said_at]:
            return Standing(Status.SUPERSEDED, since=min(overruled))
        return Standing(Status.ARCHIVED) if record.archived_at else None

    def _first_after(
        self, moment: Moment, record: Record, rivals: Iterable[Record]
    ) -> tuple[Record, Saying] | None:
        later = [
            (rival, saying)
            for rival in rivals
            for saying in self.weighty(rival, against=record)
            if saying.moment > moment
        ]
        return min(later, key=lambda found: (found[1].moment, found[0].id), default=None)

    def _shown_through(self, record: Record, links: Links) -> Record | None:
        """The most specific of its refinements that still hold, and of several the one said last."""
        above = self._holding_above(record, links)
        # A judge can go round in a circle. Then none of the circle says more, and all of it is shown.
        topmost = [
            each
            for each in above
            if all(each in self._holding_above(other, links) for other in self._holding_above(each, links))
        ]
        if record in topmost:
            return None
        return max(topmost, key=lambda each: self.last_word(each).moment, default=None)

    def _holding_above(self, record: Record, links: Links) -> list[Record]:
        found: list[Record] = []
        waiting = [record]
        while waiting:
            general = waiting.pop()
            # A person who pinned or worded it wants to see it.
            if (
                general.pinned
                or general.in_profile
                or any(saying.origin is Origin.EDIT for saying in general.counted)
            ):
                continue
            for specific in self._refinements(general, links):
                if specific not in found and not self._retired(specific, links):
                    found.append(specific)
                    waiting.append(specific)
        return found

    def _refinements(self, record: Record, links: Links) -> list[Record]:
        """Those that are firm enough to speak for it."""
        return [
            other
            for link, other in links(record)
            if link.specific_id == other.id and self._firm(other) and self.weighty(other, against=record)
        ]

    def _firm(self, record: Record) -> list[Saying]:
        if record.type is MemoryType.TEMPORARY:
            return []
        return [
            saying
            for saying in record.counted
            if saying.type is not MemoryType.TEMPORARY and saying.confidence > self.min_confidence
        ]


def connected(records: Iterable[Record], links: Links, kind: LinkKind, *, most: int = 0) -> list[Record]:
    """The records, and all that links of one kind lead to from them, nearest first."""
    found = list(records)
    seen = {record.id for record in found}
    for record in found:
        if most and len(found) >= most:
            break
        reached = [other for link, other in links(record) if link.kind is kind and other.id not in seen]
        seen.update(other.id for other in reached)
        found += reached
    return found
