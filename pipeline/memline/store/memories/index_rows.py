"""What the in-process search index is filled from."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from memline.store.tables.memories import memories, wordings

IndexRows = Sequence[Sequence[Any]]
"""The columns of `_CHANGED`, in its order."""

_ROWS_AT_ONCE = 2000
_CHANGED = (
    select(
        *memories.c["id", "project", "type", "status", "superseded_by", "confidence"],
        # Neither lapses with age alone.
        memories.c.pinned | memories.c.lasts_until.is_not(None),
        *memories.c["tags", "first_said_at", "last_said_at"],
        *wordings.c["person", "subject", "terms", "vector"],
    )
    .join_from(memories, wordings, wordings.c.id == memories.c.wording_id)
    .where(memories.c.user_id == bindparam("user"), memories.c.changed > bindparam("since"))
)


def changed_since(connection: Connection, user: str, change: int) -> Iterator[IndexRows]:
    return connection.execute(_CHANGED, {"user": user, "since": change}).partitions(_ROWS_AT_ONCE)


def ids(connection: Connection, user: str) -> set[str]:
    return set(connection.scalars(select(memories.c.id).where(memories.c.user_id == user)))
