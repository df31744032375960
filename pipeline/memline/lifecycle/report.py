"""What a round of maintenance did."""

from dataclasses import dataclass, field
from datetime import datetime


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
