"""Adding measurements up in this process, and storing the sums now and then, off the caller's thread."""

import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from math import inf

from memline.store.database import Database
from memline.store.operations import measures
from memline.store.operations.measures import Series
from memline.telemetry.metrics import Metric


class Recorder:
    """It never raises. What cannot be stored is kept for the next try."""

    def __init__(self, open_database: Callable[[], Database], seconds: float, *, enabled: bool) -> None:
        self.enabled = enabled
        self._open_database = open_database
        self._seconds = seconds
        self._sums: defaultdict[Series, float] = defaultdict(float)
        self._marks: dict[Series, float] = {}
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._flushing = threading.Lock()

    def count(self, metric: Metric, *labels: str) -> None:
        if self.enabled:
            self._keep({Series(metric.name, ",".join(labels)): 1}, {})

    def observe(self, metric: Metric, value: float, *labels: str) -> None:
        if self.enabled:
            bound, joined = next((each for each in metric.bounds if value <= each), inf), ",".join(labels)
            bucket, total = Series(metric.name, joined, str(bound)), Series(metric.name, joined, "sum")
            self._keep({bucket: 1, total: value}, {})

    def mark(self, metric: Metric, timestamp: float, *labels: str) -> None:
        """The latest time that any process has marked is the one that stays."""
        if self.enabled:
            self._keep({}, {Series(metric.name, ",".join(labels)): timestamp})

    def flush(self) -> None:
        with self._flushing:
            with self._lock:
                sums, marks, self._sums, self._marks = self._sums, self._marks, defaultdict(float), {}
                if self._timer:
                    self._timer.cancel()
                self._timer = None
            if not (sums or marks):
                return
            try:
                with self._open_database().write() as connection:
                    measures.merge(connection, sums, "add")
                    measures.merge(connection, marks, "greatest")
            except Exception as error:  # noqa: BLE001 - monitoring must never fail the work that it watches
                from memline.telemetry.logs import log

                log.warning("metrics could not be stored", error=type(error).__name__)
                self._keep(sums, marks)

    def close(self) -> None:
        self.enabled = False
        self.flush()

    def _keep(self, sums: dict[Series, float], marks: dict[Series, float]) -> None:
        with self._lock:
            for series, value in sums.items():
                self._sums[series] += value
            for series, value in marks.items():
                self._marks[series] = max(value, self._marks.get(series, value))
            if self._timer is None and self.enabled:
                timer = threading.Timer(self._seconds, self.flush)
                timer.daemon = True
                # No thread can start while Python shuts down.
                with suppress(RuntimeError):
                    timer.start()
                    self._timer = timer
