"""Which ledger rows are in which Message Batch."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from memline.domain.extraction import Passage
from memline.domain.work import Stage, Work, WorkItem
from memline.store.expressions import for_ids, one_of
from memline.store.queue import ledger
from memline.store.queue.runs import AT_CAP, NEXT_BATCH
from memline.store.tables.ledger import IS_PENDING, STORED_WORK, events
from memline.store.tables.spend import batches, usage

_UNREAD = (IS_PENDING, events.c.stage == Stage.EXTRACT)
_AWAITING = (*_UNREAD, events.c.batch_id == NEXT_BATCH)


@dataclass(frozen=True, slots=True)
class Batch:
    id: str
    remote_id: str | None
    """Anthropic's name for it, once the answer to its submission is stored."""
    reservation: int
    created_at: datetime


def out(connection: Connection) -> list[Batch]:
    return [Batch(*row) for row in connection.execute(select(batches).order_by(batches.c.created_at))]


def any_out(connection: Connection, run_id: str) -> bool:
    reserved = select(batches.c.id).join(usage, usage.c.id == batches.c.reservation)
    return connection.scalar(reserved.where(usage.c.run_id == run_id).limit(1)) is not None


def run_of(connection: Connection, batch: Batch) -> str | None:
    run_id: str | None = connection.scalar(select(usage.c.run_id).where(usage.c.id == batch.reservation))
    return run_id


def runs_awaiting(connection: Connection) -> list[str]:
    return list(connection.scalars(select(events.c.run_id).where(*_AWAITING).distinct()))


def runs_involved(connection: Connection) -> list[str]:
    batched = select(events.c.run_id).where(*_UNREAD, events.c.batch_id.is_not(None))
    return list(connection.scalars(batched.distinct()))


def awaiting(connection: Connection, run_id: str, limit: int, now: datetime) -> dict[int, Passage]:
    """The run's next rows, which no other transaction can take until this one ends. Damaged ones fail."""
    query = select(events.c.id, STORED_WORK).where(*_AWAITING, events.c.run_id == run_id)
    query = query.order_by(events.c.id).limit(limit).with_for_update()
    passages: dict[int, Passage] = {}
    while not passages and (rows := connection.execute(query).all()):
        for row in rows:
            try:
                passages[row.id] = Work.model_validate_json(row.work).passage or Passage(())
            except ValueError:
                ledger.fail_unreadable(connection, row.id, now)
    return passages


def mark_at_cap(connection: Connection, run_id: str) -> None:
    unmarked = (*_AWAITING, events.c.run_id == run_id, events.c.error.is_distinct_from(AT_CAP))
    connection.execute(events.update().where(*unmarked).values(error=AT_CAP))


def begin(connection: Connection, row_ids: Collection[int], reservation: int, now: datetime) -> Batch:
    batch = Batch(secrets.token_hex(8), None, reservation, now)
    connection.execute(batches.insert(), {"id": batch.id, "reservation": reservation, "created_at": now})
    members = events.update().where(one_of(events.c.id, "ids"))
    for_ids(connection, members.values(batch_id=batch.id, error=None), row_ids)
    return batch


def confirm(connection: Connection, batch: Batch, remote_id: str) -> None:
    connection.execute(batches.update().where(batches.c.id == batch.id).values(remote_id=remote_id))


def close(connection: Connection, batch: Batch) -> bool:
    """False if another process has closed or confirmed it since it was read."""
    same = (batches.c.id == batch.id, batches.c.remote_id.is_not_distinct_from(batch.remote_id))
    return connection.execute(batches.delete().where(*same)).rowcount == 1


def take_rows(connection: Connection, batch: Batch, now: datetime) -> list[WorkItem]:
    """Lease a closed batch's rows, each of which this transaction must then move on."""
    members = events.update().where(*_UNREAD, events.c.batch_id == batch.id).values(batch_id=None)
    row_ids = list(connection.scalars(members.returning(events.c.id)))
    return ledger.lease(connection, row_ids, now=now, until=now, holder="")


def await_next(connection: Connection, job: WorkItem) -> None:
    connection.execute(events.update().where(events.c.id == job.id).values(batch_id=NEXT_BATCH))
