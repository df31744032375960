"""Text that stands for some memories, and is withdrawn when one of them changes.

Only summaries are written now. Anchors are what conversations left before there were hand-offs.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Insert, bindparam, literal, select

from memline.store.database import built_once, in_chunks, upsert
from memline.store.expressions import one_of
from memline.store.tables.derived import derived, derived_members

Kind = Literal["summary", "anchor"]

_NAME = ("user_id", "kind", "scope", "key")
_ID = select(derived.c.id).filter_by(**{column: bindparam(column) for column in _NAME})
_HOLDING = select(derived_members.c.derived_id).where(one_of(derived_members.c.memory_id, "ids"))
_WITHDRAW = derived.update().where(derived.c.id.in_(_HOLDING)).values(body=None)


def put(
    connection: Connection,
    user: str,
    kind: Kind,
    *,
    project: str | None,
    key: str,
    at: datetime,
    body: dict[str, Any] | None,
    members: Collection[str],
) -> None:
    """Store a record, unless a later one is there. Either way the members join those it had."""
    name = {"user_id": user, "kind": kind, "scope": project or "", "key": key}
    connection.execute(_put(connection), name | {"at": at, "body": body})
    if members:
        derived_id = connection.scalar(_ID, name)
        rows = [{"derived_id": derived_id, "memory_id": member} for member in members]
        connection.execute(_join(connection), rows)


@built_once
def _put(connection: Connection) -> Insert:
    insert = upsert(connection, derived)
    later = {"at": insert.excluded.at, "body": insert.excluded.body}
    return insert.on_conflict_do_update(
        index_elements=_NAME, set_=later, where=derived.c.at <= insert.excluded.at
    )


@built_once
def _join(connection: Connection) -> Insert:
    return upsert(connection, derived_members).on_conflict_do_nothing()


def withdraw(connection: Connection, memory_ids: Iterable[str]) -> None:
    for chunk in in_chunks(memory_ids):
        connection.execute(_WITHDRAW, {"ids": chunk})


def hand_over(connection: Connection, merged_id: str, kept_id: str) -> None:
    memberships = select(derived_members.c.derived_id, literal(kept_id)).filter_by(memory_id=merged_id)
    insert = upsert(connection, derived_members).from_select(["derived_id", "memory_id"], memberships)
    connection.execute(insert.on_conflict_do_nothing())
