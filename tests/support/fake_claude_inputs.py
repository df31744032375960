"""Inputs for the Claude back end, and a meter that only takes notes."""

import threading
from datetime import UTC, datetime

from memline.domain.extraction import Passage, Turn
from memline.domain.memory import MemoryType
from memline.domain.verdicts import JudgedStatement, Pair

AT = datetime(2023, 5, 24, 9, 30, tzinfo=UTC)


class RecordingMeter:
    def __init__(self):
        self.reserved = []
        self.settled = {}
        self._lock = threading.Lock()

    def reserve(self, cost):
        with self._lock:
            self.reserved.append(cost)
            return len(self.reserved) - 1

    def settle(self, reservation, usage):
        assert reservation not in self.settled
        self.settled[reservation] = usage


def said(*texts):
    """A passage of new user turns."""
    turns = (Turn(position=i, role="user", text=text, at=AT, new=True) for i, text in enumerate(texts))
    return Passage(tuple(turns))


def pair(earlier, later):
    return Pair(JudgedStatement(earlier, MemoryType.FACT, AT), JudgedStatement(later, MemoryType.FACT, AT))
