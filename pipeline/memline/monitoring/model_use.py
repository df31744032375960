"""Totals over every call ever made to Claude, without reading every call at each scrape."""

import threading
from collections import Counter, defaultdict
from datetime import datetime, timedelta

from memline.store import Connection
from memline.store.operations import measures
from memline.store.operations.measures import ModelUse
from memline.telemetry.metrics import SECONDS

# PostgreSQL can commit a lower id after a higher one, but not this long after.
_SETTLING = timedelta(minutes=10)


class ModelTotals:
    """A recorded call never changes or goes, so the older ones are summed once and remembered."""

    def __init__(self) -> None:
        self._settled: ModelUse = {}
        self._settled_through = 0
        self._noted: tuple[datetime, int] | None = None
        self._lock = threading.Lock()

    def read(self, connection: Connection, now: datetime) -> ModelUse:
        with self._lock:
            if self._noted and now - self._noted[0] >= _SETTLING:
                through = max(self._noted[1], self._settled_through)
                older = measures.model_use(connection, SECONDS, after=self._settled_through, through=through)
                self._settled, self._settled_through, self._noted = _sum(self._settled, older), through, None
            self._noted = self._noted or (now, measures.last_call_id(connection))
            return _sum(self._settled, measures.model_use(connection, SECONDS, after=self._settled_through))


def _sum(*parts: ModelUse) -> ModelUse:
    total: ModelUse = defaultdict(Counter)
    for part in parts:
        for named, sums in part.items():
            total[named].update(sums)
    return total
