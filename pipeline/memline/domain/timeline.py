"""What is current, worked out from when memories were said and which replace each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from memline.domain.memory import MemoryType, Status
from memline.domain.records import Record, Saying


@dataclass(frozen=True, slots=True)
class Timeline:
    min_confidence: float
    temporary_life: timedelta

    def standing(self, record: Record, rivals: Iterable[Record], now: datetime) -> tuple[Status, str | None]:
        """A memory's status and what superseded it. For the past, pass records cut by `until`."""
        successor = self.successor(record, (rival for rival in rivals if rival.project == record.project))
        if successor:
            return Status.SUPERSEDED, successor.id
        if any(at >= self.last_word(record).said_at for at in record.overruled):
            return Status.SUPERSEDED, None
        if record.archived_at:
            return Status.ARCHIVED, None
        return (Status.EXPIRED if self.expired(record, now) else Status.ACTIVE), None

    def successor(self, record: Record, rivals: Iterable[Record]) -> Record | None:
        """The first rival to be said after the memory was last said."""
        last = self.last_word(record).moment
        later = [
            (saying.moment, rival.id, rival)
            for rival in rivals
            for saying in self.weighty(rival, against=record)
            if saying.moment > last
        ]
        return min(later, key=lambda found: found[:2])[2] if later else None

    def weighty(self, rival: Record, *, against: Record) -> list[Saying]:
        """The rival's sayings that can supersede: a passing or doubtful remark undoes nothing lasting."""
        if against.type is not MemoryType.TEMPORARY:
            return self._firm(rival) if rival.type is not MemoryType.TEMPORARY else []
        least = min(against.confidence, self.min_confidence)
        return [saying for saying in rival.sayings.values() if saying.confidence >= least]

    def last_word(self, record: Record) -> Saying:
        """The saying that a rival has to come after. A weak repeat does not revive a firm memory."""
        firm = self._firm(record) if record.type is not MemoryType.TEMPORARY else []
        return max(firm or record.sayings.values(), key=lambda saying: saying.moment)

    def expired(self, record: Record, now: datetime) -> bool:
        passing = record.type is MemoryType.TEMPORARY and not record.pinned
        return passing and record.last_said_at + self.temporary_life <= now

    def _firm(self, record: Record) -> list[Saying]:
        return [
            saying
            for saying in record.sayings.values()
            if saying.type is not MemoryType.TEMPORARY and saying.confidence > self.min_confidence
        ]
