"""What a job is given for one run, and what a round of them did."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from memline.runtime.parts import Runtime

T = TypeVar("T")

# For a job that takes a user's lock for each batch.
LEAST_LOCKED_BATCH = 32
_BATCH_SECONDS = 0.04
_LARGEST_BATCH = 1000
# SQLite keeps no queue of writers. They poll, and would never find the lock free between batches.
_REST_SHARE = 0.35


@dataclass(slots=True, kw_only=True)
class JobRun:
    runtime: Runtime
    now: datetime
    """The time that the rules go by, which a person may have set."""
    dry_run: bool
    retired: set[str]
    """In a dry run, the memories that earlier jobs would have taken out of use."""
    keep_lease: Callable[[], None] = lambda: None
    """A long job calls it between steps. It raises if another process has taken the job over."""
    counts: Counter[str] = field(default_factory=Counter)
    """What the job has done so far."""

    def days_ago(self, days: float) -> datetime:
        return self.now - timedelta(days=days)

    def batches(self, items: Sequence[T], *, least: int = 1) -> Iterator[list[T]]:
        """Slices for one transaction each, sized by how long the last one took."""
        start, size = 0, least
        while batch := list(items[start : start + size]):
            self.keep_lease()
            began = time.perf_counter()
            yield batch
            seconds = time.perf_counter() - began
            if self.runtime.database.is_sqlite:
                time.sleep(min(seconds, _BATCH_SECONDS) * _REST_SHARE)
            start += size
            size = max(least, min(int(size * _BATCH_SECONDS / seconds), 4 * size, _LARGEST_BATCH))


@dataclass(frozen=True, slots=True, kw_only=True)
class JobResult:
    """`counts` holds what was done, even if the job then failed."""

    counts: dict[str, int] = field(default_factory=dict)
    error: str | None = None
    skipped: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Maintenance:
    """The jobs that ran, by name. After a dry run, their counts are of what they would do."""

    now: datetime
    dry_run: bool
    backend: str
    jobs: dict[str, JobResult]

    @property
    def errors(self) -> dict[str, str]:
        return {name: result.error for name, result in self.jobs.items() if result.error}
