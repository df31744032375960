"""Deleting what belongs to a conversation, a project or a user, from whichever tables hold it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, and_, case, func, or_, select

from memline.domain.work import State, Work
from memline.store import users
from memline.store.queue import ledger
from memline.store.queue.runs import NEXT_BATCH
from memline.store.tables import whole_schema
from memline.store.tables.derived import derived
from memline.store.tables.ledger import EVENT_ID, STORED_WORK, events, fingerprints
from memline.store.tables.memories import memories, sources, tombstones, wordings
from memline.store.users import User

# The first two hold only keyed hashes, and are what keeps the forgotten away. Memories need the editor.
_NOT_CLEARED = (fingerprints, tombstones, memories)

_UNFINISHED = (events.c.state.in_([State.PENDING, State.FAILED]), events.c.work.is_not(None))


@dataclass(frozen=True, slots=True)
class Reach:
    """One conversation, one project or, with neither, everything of a user's."""

    conversation_id: str | None = None
    project: str | None = None

    def covers(self, conversation_id: str | None, project: str | None) -> bool:
        return self.conversation_id in (None, conversation_id) and self.project in (None, project)


@dataclass(frozen=True, slots=True)
class UnfinishedRow:
    id: int
    event_id: int
    conversation_id: str | None
    leased: bool
    work: Work


def memory_ids(connection: Connection, user: str, reach: Reach) -> list[str]:
    """The memories that lie within reach, or have a source there."""
    query = select(memories.c.id).select_from(memories.join(wordings).join(sources))
    query = query.where(memories.c.user_id == user)
    if reach.conversation_id:
        query = query.where(sources.c.conversation_id == reach.conversation_id)
    if reach.project:
        query = query.where(or_(memories.c.project == reach.project, sources.c.project == reach.project))
    return list(connection.scalars(query.distinct()))


def mark_messages(connection: Connection, user: User, reach: Reach) -> int:
    """They stay known, so that they are never read again, not even as context."""
    marking = fingerprints.update().where(fingerprints.c.user_id == user.id).values(forgotten=True)
    if reach.conversation_id:
        key = user.conversation_key(reach.conversation_id)
        marking = marking.where(fingerprints.c.conversation_key == key)
    if reach.project:
        marking = marking.where(fingerprints.c.project_key == user.project_key(reach.project))
    return connection.execute(marking).rowcount


def clear(connection: Connection, user: str, reach: Reach) -> int:
    """Delete the rows within reach from every table that has a `user_id`, and so those that hang on them.

    A table places its rows by a `conversation_id` column, and a `project` or `scope` column. A worker
    that holds a deleted ledger row finds its lease gone.
    """
    deleted = 0
    for table in reversed(whole_schema().sorted_tables):
        if "user_id" in table.c and table not in _NOT_CLEARED:
            for within in _within(table, reach):
                deleted += connection.execute(table.delete().where(table.c.user_id == user, *within)).rowcount
    return deleted


def clear_memories(connection: Connection, user: User) -> None:
    connection.execute(memories.delete().where(memories.c.user_id == user.id))
    users.count_change(connection, user, deletion=True)


def unfinished_events(connection: Connection, user: str, reach: Reach) -> int:
    [within] = _within(events, reach)
    unfinished = (events.c.user_id == user, events.c.work.is_not(None), *within)
    return connection.scalar(select(func.count(EVENT_ID.distinct())).where(*unfinished)) or 0


def unfinished_rows(connection: Connection, user: str, now: datetime) -> Iterator[UnfinishedRow]:
    """Pending and failed rows, locked so that no worker moves one on meanwhile.

    One that cannot be decoded might hold anything, so it fails and loses its text.
    """
    ids = select(events.c.id).where(events.c.user_id == user, *_UNFINISHED).order_by(events.c.id)
    columns = select(events.c.id, EVENT_ID, *events.c["conversation_id", "lease"], STORED_WORK)
    for row_id in connection.scalars(ids.with_for_update()).all():
        row = connection.execute(columns.where(events.c.id == row_id)).one()
        try:
            work = Work.model_validate_json(row.work)
        except ValueError:
            ledger.fail_unreadable(connection, row.id, now, erase=True)
        else:
            yield UnfinishedRow(row.id, row[1], row.conversation_id, bool(row.lease), work)


def unfinished_work(connection: Connection, user: str) -> Iterator[Work]:
    """A look ahead at `unfinished_rows`, which locks and changes nothing."""
    query = select(STORED_WORK).where(events.c.user_id == user, *_UNFINISHED)
    for stored in connection.scalars(query).all():
        with suppress(ValueError):
            yield Work.model_validate_json(stored)


def replace_work(connection: Connection, row: UnfinishedRow, work: Work, now: datetime) -> None:
    """A worker or Message Batch that has the old text loses the row, and the stage is run again."""
    values: dict[str, Any] = {"work": work.model_dump_json(exclude_defaults=True)}
    values["batch_id"] = case((events.c.batch_id.is_not(None), NEXT_BATCH))
    if row.leased:
        values |= {"lease": None, "holder": None, "due_at": now, "attempts": events.c.attempts - 1}
    connection.execute(events.update().where(events.c.id == row.id).values(values))


def _within(table: Table, reach: Reach) -> list[list[ColumnElement[bool]]]:
    """The conditions of each way in which the table's rows can lie within reach."""
    if reach.conversation_id:
        if table is derived:
            return [[and_(derived.c.kind == "anchor", derived.c.key == reach.conversation_id)]]
        return [[c == reach.conversation_id] for c in table.c if c.name == "conversation_id"]
    if reach.project:
        return [[c == reach.project] for c in table.c if c.name in ("project", "scope")]
    return [[]]
