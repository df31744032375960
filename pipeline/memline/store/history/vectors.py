"""The excerpts that await a vector. They are a queue of their own, which comes after the ledger."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ARRAY, BigInteger, Connection, LargeBinary, bindparam, func, or_, select

from memline.store.expressions import one_of
from memline.store.tables.history import excerpts, messages
from memline.text.clock import UNDATED
from memline.text.excerpts import without_markup

_AWAITING = excerpts.c.due_at.is_not(None)
_BY_ID = excerpts.update().where(excerpts.c.id == bindparam("row"))
_CHOSEN = one_of(excerpts.c.id, "ids")
_WAITING = select(excerpts.c.id).where(_AWAITING)
_DUE = _WAITING.where(or_(excerpts.c.due_at <= bindparam("now"), excerpts.c.due_at > bindparam("far_ahead")))
_ANY_WAITING, _ANY_DUE = _WAITING.limit(1), _DUE.limit(1)
_NEWEST_DUE = _DUE.order_by(excerpts.c.id.desc()).limit(bindparam("limit")).with_for_update(skip_locked=True)
_STILL_WAITING = _WAITING.where(_CHOSEN).with_for_update(skip_locked=True)
_TAKE = excerpts.update().where(_CHOSEN)
_GIVEN = (
    func.unnest(bindparam("ids", type_=ARRAY(BigInteger)), bindparam("vectors", type_=ARRAY(LargeBinary)))
    .table_valued("id", "vector")
    .render_derived("given")
)
_PUT_ALL = excerpts.update().where(excerpts.c.id == _GIVEN.c.id).values(vector=_GIVEN.c.vector, due_at=None)
_TEXTS = (
    select(excerpts.c.id, messages.c.text, excerpts.c.start, excerpts.c.end)
    .select_from(excerpts.join(messages))
    .where(_CHOSEN)
)


class Lease(NamedTuple):
    now: datetime
    until: datetime

    @property
    def bounds(self) -> dict[str, datetime]:
        # A lease that ends far ahead was given by a wrong clock.
        return {"now": self.now, "far_ahead": self.until + (self.until - self.now)}


def awaiting(connection: Connection, user: str | None = None) -> int:
    # Spelled so that SQLite counts in the small index of those that wait, and not in all the user's rows.
    own = [] if user is None else [excerpts.c.user_id + "" == user]
    return connection.scalar(select(func.count()).select_from(excerpts).where(_AWAITING, *own)) or 0


def any_awaiting(connection: Connection, lease: Lease | None) -> bool:
    """With a lease, only those that it could take count."""
    found = connection.scalar(_ANY_DUE, lease.bounds) if lease else connection.scalar(_ANY_WAITING)
    return found is not None


def claim(connection: Connection, lease: Lease, limit: int) -> dict[int, str]:
    """The texts to embed. The newest go first, so that a live conversation overtakes a backfill."""
    if not (ids := connection.scalars(_NEWEST_DUE, {**lease.bounds, "limit": limit}).all()):
        return {}
    connection.execute(_TAKE, {"ids": ids, "due_at": lease.until})
    rows = connection.execute(_TEXTS, {"ids": ids})
    return {row: without_markup(text[start:end]) for row, text, start, end in rows}


def put(connection: Connection, vectors: Mapping[int, bytes | None]) -> None:
    """It passes over an excerpt that is being deleted, since waiting for that could end in a deadlock."""
    ids = connection.scalars(_STILL_WAITING, {"ids": list(vectors)}).all()
    if connection.dialect.name == "postgresql":
        connection.execute(_PUT_ALL, {"ids": ids, "vectors": [vectors[row] for row in ids]})
    elif ids:
        connection.execute(_BY_ID, [{"row": row, "vector": vectors[row], "due_at": None} for row in ids])


def give_back(connection: Connection, ids: list[int]) -> None:
    connection.execute(excerpts.update().where(excerpts.c.id.in_(ids), _AWAITING).values(due_at=UNDATED))


def discard(connection: Connection) -> None:
    """Have vectors made again."""
    stale = excerpts.update().where(excerpts.c.vector.is_not(None))
    connection.execute(stale.values(vector=None, due_at=UNDATED))
