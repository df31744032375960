"""The excerpts that await a vector. They are a queue of their own, which comes after the ledger."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from memline.store.tables.history import excerpts, messages
from memline.text.clock import UNDATED
from memline.text.excerpts import without_markup

_AWAITING = excerpts.c.due_at.is_not(None)
_BY_ID = excerpts.update().where(excerpts.c.id == bindparam("row"))


class Lease(NamedTuple):
    now: datetime
    until: datetime

    def may_take(self) -> ColumnElement[bool]:
        # A lease that ends far ahead was given by a wrong clock.
        far_ahead = self.until + (self.until - self.now)
        return _AWAITING & or_(excerpts.c.due_at <= self.now, excerpts.c.due_at > far_ahead)


def awaiting(connection: Connection, user: str | None = None) -> int:
    # Spelled so that SQLite counts in the small index of those that wait, and not in all the user's rows.
    own = [] if user is None else [excerpts.c.user_id + "" == user]
    return connection.scalar(select(func.count()).select_from(excerpts).where(_AWAITING, *own)) or 0


def any_awaiting(connection: Connection, lease: Lease | None) -> bool:
    """With a lease, only those that it could take count."""
    waiting = select(excerpts.c.id).where(lease.may_take() if lease else _AWAITING)
    return connection.scalar(waiting.limit(1)) is not None


def claim(connection: Connection, lease: Lease, limit: int) -> dict[int, str]:
    """The texts to embed. The newest go first, so that a live conversation overtakes a backfill."""
    due = select(excerpts.c.id).where(lease.may_take()).order_by(excerpts.c.id.desc()).limit(limit)
    ids = connection.scalars(due.with_for_update(skip_locked=True)).all()
    chosen = excerpts.c.id.in_(ids)
    connection.execute(excerpts.update().where(chosen).values(due_at=lease.until))
    parts = select(excerpts.c.id, messages.c.text, excerpts.c.start, excerpts.c.end)
    rows = connection.execute(parts.select_from(excerpts.join(messages)).where(chosen))
    return {row: without_markup(text[start:end]) for row, text, start, end in rows}


def put(connection: Connection, vectors: Mapping[int, bytes | None]) -> None:
    """It passes over an excerpt that is being deleted, since waiting for that could end in a deadlock."""
    waiting = select(excerpts.c.id).where(excerpts.c.id.in_(vectors), _AWAITING)
    if ids := connection.scalars(waiting.with_for_update(skip_locked=True)).all():
        connection.execute(_BY_ID, [{"row": row, "vector": vectors[row], "due_at": None} for row in ids])


def give_back(connection: Connection, ids: list[int]) -> None:
    connection.execute(excerpts.update().where(excerpts.c.id.in_(ids), _AWAITING).values(due_at=UNDATED))


def discard(connection: Connection) -> None:
    """Have vectors made again."""
    stale = excerpts.update().where(excerpts.c.vector.is_not(None))
    connection.execute(stale.values(vector=None, due_at=UNDATED))
