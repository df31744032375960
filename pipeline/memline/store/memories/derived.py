"""Text that stands for some memories, and is withdrawn when one of them changes.

Only summaries are written now. Anchors are what conversations left before there were hand-offs.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, literal, select

from memline.store.database import upsert
from memline.store.expressions import for_ids, one_of
from memline.store.tables.derived import derived, derived_members

_HOLDING = select(derived_members.c.derived_id).where(one_of(derived_members.c.memory_id, "ids"))
_WITHDRAW = derived.update().where(derived.c.id.in_(_HOLDING)).values(body=None)


def withdraw(connection: Connection, memory_ids: Iterable[str]) -> None:
    for_ids(connection, _WITHDRAW, memory_ids)


def hand_over(connection: Connection, merged_id: str, kept_id: str) -> None:
    memberships = select(derived_members.c.derived_id, literal(kept_id)).filter_by(memory_id=merged_id)
    insert = upsert(connection, derived_members).from_select(["derived_id", "memory_id"], memberships)
    connection.execute(insert.on_conflict_do_nothing())
