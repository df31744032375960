"""Finding the memories that a rule may apply to. The rule looks again under the user's lock."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, or_, select

from memline.memory import MemoryType, Status
from memline.store.tables.memories import memories

IdsByUser = dict[str, list[str]]


def last_said_by(connection: Connection, type_: MemoryType, cutoff: datetime) -> IdsByUser:
    active = memories.c.status == Status.ACTIVE
    return _unpinned(connection, active, memories.c.type == type_, memories.c.last_said_at <= cutoff)


def unused_since(connection: Connection, cutoff: datetime, *, below: float) -> IdsByUser:
    unused = or_(memories.c.used_at.is_(None), memories.c.used_at <= cutoff)
    return _unpinned(connection, memories.c.confidence < below, memories.c.stored_at <= cutoff, unused)


def _unpinned(connection: Connection, *conditions: ColumnElement[bool]) -> IdsByUser:
    found: IdsByUser = defaultdict(list)
    query = select(memories.c.user_id, memories.c.id).where(~memories.c.pinned, *conditions)
    for user, memory_id in connection.execute(query):
        found[user].append(memory_id)
    return found
