"""Backfill runs: their caps, and their ledger rows that wait for money or for a batch."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, or_, select

from memline.config.settings import Settings
from memline.domain.work import Stage, WorkItem
from memline.store import spend
from memline.store.expressions import for_ids, one_of
from memline.store.queue import ledger
from memline.store.queue.progress import Selection, last_event_id
from memline.store.tables.ledger import EVENT_ID, IS_PENDING, events
from memline.store.tables.spend import runs

# The due time of a row that is held: it stays pending, and no worker takes it until it is released.
NEVER = datetime(9000, 1, 1, tzinfo=UTC)
NEXT_BATCH = "next"
AWAITING_BATCH: dict[str, Any] = {"batch_id": NEXT_BATCH, "due_at": NEVER}
AT_CAP = "its backfill has reached --max-cost; run the backfill again to go on"

_UNREAD = (IS_PENDING, events.c.stage == Stage.EXTRACT, events.c.lease.is_(None), events.c.batch_id.is_(None))


def start(
    connection: Connection,
    run_id: str,
    *,
    user: str,
    now: datetime,
    max_cost: float | None,
    again_through: int | None,
) -> None:
    terms = {"max_cost": max_cost, "cost": 0, "again_through": again_through, "read_to_end": False}
    connection.execute(runs.insert(), {"id": run_id, "user_id": user, "started_at": now, **terms})


def again_through(connection: Connection, user: str) -> int:
    """The last row whose reading is to be replaced. A run goes on from one that did not finish."""
    rereadings = select(runs).where(runs.c.user_id == user, runs.c.again_through.is_not(None))
    last = connection.execute(rereadings.order_by(runs.c.started_at.desc()).limit(1)).first()
    if last and (not last.read_to_end or _any(connection, IS_PENDING, events.c.run_id == last.id)):
        return int(last.again_through)
    return last_event_id(connection)


def finish_reading(connection: Connection, run_id: str, now: datetime, *, batch: bool) -> int:
    """Put the rows that it took over from earlier runs on its own terms. Returns how many are now due."""
    connection.execute(runs.update().where(runs.c.id == run_id).values(read_to_end=True))
    own = events.update().where(events.c.run_id == run_id)
    connection.execute(own.where(IS_PENDING, events.c.error == AT_CAP).values(error=None))
    if batch:
        connection.execute(own.where(*_UNREAD).values(AWAITING_BATCH))
    else:
        connection.execute(own.where(IS_PENDING, events.c.batch_id == NEXT_BATCH).values(batch_id=None))
    return release(connection, run_id, now)


def wait_at_cap(
    connection: Connection, job: WorkItem, error: spend.RunCapError, now: datetime, settings: Settings
) -> None:
    """Calls in flight give back most of what they reserved. If that cannot make room, the run stops."""
    left = spend.left_to_run(connection, error.run_id)
    since = now - timedelta(seconds=settings.claude_timeout_seconds)
    if error.cost <= left + spend.in_flight(connection, error.run_id, since):
        ledger.postpone(connection, job, now + timedelta(seconds=settings.retry_seconds), None, refund=True)
        return
    ledger.postpone(connection, job, NEVER, AT_CAP, refund=True)
    unread = events.update().where(events.c.run_id == error.run_id, *_UNREAD, events.c.due_at < NEVER)
    connection.execute(unread.values(due_at=NEVER, error=AT_CAP))


def release(connection: Connection, run_id: str, now: datetime) -> int:
    held = (IS_PENDING, events.c.run_id == run_id, events.c.due_at == NEVER, events.c.batch_id.is_(None))
    return connection.execute(events.update().where(*held).values(due_at=now, error=None)).rowcount


def is_busy(connection: Connection, run_id: str) -> bool:
    """Whether it has rows that workers can move on."""
    return _any(connection, IS_PENDING, events.c.run_id == run_id, events.c.due_at < NEVER)


def cost(connection: Connection, run_id: str) -> float:
    return max(connection.scalar(select(runs.c.cost).where(runs.c.id == run_id)) or 0.0, 0.0)


def waiting(connection: Connection, selection: Selection) -> tuple[int, int]:
    """How many pending events are held at a cap, and how many for batches."""
    event = func.count(EVENT_ID.distinct())
    counts = select(event, event.filter(events.c.error == AT_CAP))
    held = counts.where(IS_PENDING, events.c.due_at == NEVER, *selection.conditions())
    total, at_cap = connection.execute(held).one()
    return at_cap, total - at_cap


def paid_for(connection: Connection, row_ids: Iterable[int]) -> set[int]:
    """Those of these unfinished rows that have been extracted, or are in a batch that was sent."""
    sent = or_(events.c.stage != Stage.EXTRACT, events.c.batch_id != NEXT_BATCH)
    query = select(events.c.id).where(one_of(events.c.id, "ids"), sent)
    return {row.id for row in for_ids(connection, query, row_ids)}


def _any(connection: Connection, *conditions: ColumnElement[bool]) -> bool:
    return connection.scalar(select(events.c.id).where(*conditions).limit(1)) is not None
