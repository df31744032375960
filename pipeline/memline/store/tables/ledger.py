"""The ledger: what was accepted, and how far it has come."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, ColumnElement, Index, Integer, Table, Text, func

from memline.domain.work import State
from memline.store.expressions import Undecoded
from memline.store.tables import metadata
from memline.store.types import RowNumber, Time

# One row for each passage of an event. An event's id is that of its first row.
events = Table(
    "events",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("part_of", BigInteger, index=True),
    Column("user_id", Text, nullable=False),
    Column("conversation_id", Text),
    Column("project", Text),
    Column("origin", Text, nullable=False),
    Column("run_id", Text, index=True),
    Column("batch_id", Text),
    Column("priority", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("stage", Text),
    Column("attempts", Integer, nullable=False),
    # When the row may next be claimed: the end of its lease, or of its wait after a failure.
    Column("due_at", Time, nullable=False),
    Column("lease", Text),
    Column("holder", Text),
    Column("error", Text),
    Column("backend", Text),
    Column("published_at", Time, nullable=False),
    Column("finished_at", Time),
    *(Column(name, Integer, nullable=False) for name in ("added", "merged", "superseded", "dropped")),
    Column("memory_id", Text),
    # Late, so that SQLite reads the other columns without walking through it.
    Column("work", Text),
    # For each retry, when the row had failed and when it was queued again.
    Column("retries", JSON(none_as_null=True)),
    Index(None, "state", "stage", "priority", "id"),
    Index(None, "user_id", "state"),
    Index(None, "conversation_id"),
    # Forgetting tells events from before and after by their ids, so an id is never used twice.
    sqlite_autoincrement=True,
)
EVENT_ID = func.coalesce(events.c.part_of, events.c.id)
IS_PENDING = events.c.state == State.PENDING
STORED_WORK = Undecoded(events.c.work).label("work")


def parts_of(event_ids: list[int]) -> ColumnElement[bool]:
    return events.c.id.in_(event_ids) | events.c.part_of.in_(event_ids)


# The primary key is what makes overlapping events extract a message once.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("event_id", BigInteger),
    # Keyed hashes. They outlive the event's row, so that a whole conversation can be forgotten.
    Column("conversation_key", Text, nullable=False),
    Column("project_key", Text),
    Column("forgotten", Boolean, nullable=False),
    # The message has since been sent again with other text.
    Column("outdated", Boolean),
    sqlite_with_rowid=False,
)

pauses = Table(
    "pauses",
    metadata,
    Column("stage", Text, primary_key=True),
    Column("since", Time, nullable=False),
    Column("until", Time, nullable=False),
    Column("times", Integer, nullable=False),
    Column("reason", Text, nullable=False),
)
