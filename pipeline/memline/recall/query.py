"""A question, and the filters that come with it."""

from dataclasses import dataclass
from datetime import datetime

from memline.domain.memory import MemoryType

# A longer question is cut: its vector sees only the start, and each keyword costs a scan.
MAX_QUERY_CHARACTERS = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    user: str
    now: datetime
    min_confidence: float
    limit: int = 8
    timezone: str | None = None
    """The asker's, in which periods are read and dates are shown. By default, UTC."""
    project: str | None = None
    as_of: datetime | None = None
    types: frozenset[MemoryType] = frozenset()
    tags: frozenset[str] = frozenset()
    among: frozenset[str] | None = None
    """Only the memories with these ids, unless it is None."""

    @property
    def time(self) -> datetime:
        """When expiry and recency are judged."""
        return self.as_of or self.now
