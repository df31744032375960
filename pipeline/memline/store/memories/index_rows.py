"""What the in-process search index is filled from."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from memline.store.tables.memories import memories, wordings


class IndexRow(NamedTuple):
    """One memory, in its current wording."""

    id: str
    project: str | None
    type: str
    status: str
    first_said: datetime
    last_said: datetime
    person: str | None
    subject: str | None
    terms: bytes
    vector: bytes
    successor: str | None = None
    confidence: float = 1
    ageless: bool = False
    """It is pinned or names its own end, so age alone does not end it."""
    tags: Sequence[str] = ()


_ROWS_AT_ONCE = 2000
_CHANGED = (
    select(
        *memories.c["id", "project", "type", "status", "first_said_at", "last_said_at"],
        *wordings.c["person", "subject", "terms", "vector"],
        *memories.c["superseded_by", "confidence"],
        memories.c.pinned | memories.c.lasts_until.is_not(None),
        memories.c.tags,
    )
    .join_from(memories, wordings, wordings.c.id == memories.c.wording_id)
    .where(memories.c.user_id == bindparam("user"), memories.c.changed > bindparam("since"))
)


def changed_since(connection: Connection, user: str, change: int) -> Iterator[list[IndexRow]]:
    for rows in connection.execute(_CHANGED, {"user": user, "since": change}).partitions(_ROWS_AT_ONCE):
        yield list(map(IndexRow._make, rows))


def ids(connection: Connection, user: str) -> set[str]:
    return set(connection.scalars(select(memories.c.id).where(memories.c.user_id == user)))
