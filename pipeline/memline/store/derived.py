"""Summaries and anchors: text that stands for some memories, and is withdrawn when one of them changes."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, literal, select

from memline.store.database import in_chunks, upsert
from memline.store.tables.derived import derived, derived_members

Kind = Literal["summary", "anchor"]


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
    insert = upsert(connection, derived)
    later = {"at": insert.excluded.at, "body": insert.excluded.body}
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=list(name), set_=later, where=derived.c.at <= insert.excluded.at
        ),
        name | {"at": at, "body": body},
    )
    if members:
        derived_id = connection.scalar(select(derived.c.id).filter_by(**name))
        rows = [{"derived_id": derived_id, "memory_id": member} for member in members]
        connection.execute(upsert(connection, derived_members).on_conflict_do_nothing(), rows)


def withdraw(connection: Connection, memory_ids: Iterable[str]) -> None:
    for chunk in in_chunks(memory_ids):
        affected = select(derived_members.c.derived_id).where(derived_members.c.memory_id.in_(chunk))
        connection.execute(derived.update().where(derived.c.id.in_(affected)).values(body=None))


def hand_over(connection: Connection, merged_id: str, kept_id: str) -> None:
    memberships = select(derived_members.c.derived_id, literal(kept_id)).filter_by(memory_id=merged_id)
    insert = upsert(connection, derived_members).from_select(["derived_id", "memory_id"], memberships)
    connection.execute(insert.on_conflict_do_nothing())
