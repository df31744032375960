"""Finding the memories that a rule applies to, and ageing them by the thousand."""

from collections import defaultdict
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, literal, or_, select

from memline.domain.memory import MemoryType, Status
from memline.domain.timeline import Expiry
from memline.store import users
from memline.store.memories import derived
from memline.store.memories.editor import Editor
from memline.store.memories.lists import lapsed
from memline.store.tables.memories import history, memories
from memline.text.clock import EARLIEST_DATE

IdsByUser = dict[str, list[str]]
Outcome = Literal["expired", "downgraded", "archived"]


def find(connection: Connection, outcome: Outcome, cutoff: datetime, now: datetime) -> IdsByUser:
    """The memories that `age` would change."""
    return ids_by_user(connection, _is_due(outcome, cutoff, now))


def unused_since(connection: Connection, cutoff: datetime, *, below: float) -> IdsByUser:
    unused = or_(memories.c.used_at.is_(None), memories.c.used_at <= cutoff)
    doubtful = ~memories.c.pinned & (memories.c.confidence < below)
    return ids_by_user(connection, doubtful & (memories.c.stored_at <= cutoff) & unused)


def age(editor: Editor, ids: list[str], outcome: Outcome, cutoff: datetime, detail: str) -> int:
    """Change those of the editor's user's memories that are still due, and say how many they were.

    It leaves what opening and saving them would, several times faster. No saying changes, so only
    the general memories that an archived one spoke for need settling.
    """
    connection = editor.connection
    values: dict[Outcome, dict[str, object]] = {
        "expired": {"status": Status.EXPIRED},
        "downgraded": {"type": MemoryType.FACT, "downgraded": True},
        "archived": {"status": Status.ARCHIVED, "archived_at": editor.now},
    }
    update = memories.update().where(memories.c.id.in_(ids), _is_due(outcome, cutoff, editor.now))
    changes = values[outcome] | {"changed": editor.user.changes + 1}
    aged = connection.scalars(update.values(changes).returning(memories.c.id)).all()
    if aged:
        note = {"at": editor.now, "action": outcome, "actor": editor.actor, "detail": detail}
        notes = select(memories.c.id, *(literal(value, history.c[name].type) for name, value in note.items()))
        connection.execute(
            history.insert().from_select(["memory_id", *note], notes.where(memories.c.id.in_(aged)))
        )
        derived.withdraw(connection, aged if "status" in changes else ())
        users.count_change(connection, editor.user, deletion=False)
    if aged and outcome == "archived":
        editor.open(connection.scalars(select(memories.c.id).where(memories.c.refined_by.in_(aged))))
        editor.save()
    return len(aged)


def _is_due(outcome: Outcome, cutoff: datetime, now: datetime) -> ColumnElement[bool]:
    if outcome == "expired":
        return lapsed(Expiry(now, cutoff))
    ageing = (
        (memories.c.status == Status.ACTIVE) & (memories.c.type == MemoryType.DECISION) & ~memories.c.pinned
    )
    # Nobody knows how old an undated decision is, so it ages from its import.
    dated = memories.c.last_said_at >= EARLIEST_DATE
    ageing &= (dated | (memories.c.stored_at <= cutoff)) & memories.c.in_profile.is_not(True)
    return ageing & (memories.c.last_said_at <= cutoff)


def ids_by_user(connection: Connection, condition: ColumnElement[bool]) -> IdsByUser:
    found: IdsByUser = defaultdict(list)
    for user, memory_id in connection.execute(select(memories.c.user_id, memories.c.id).where(condition)):
        found[user].append(memory_id)
    return found
