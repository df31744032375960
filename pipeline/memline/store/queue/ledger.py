"""Moving rows through the ledger. A change to a claimed row counts only while its lease holds."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, select, true

from memline.domain.memory import Origin
from memline.domain.work import Outcome, Priority, Stage, State, Work, WorkItem
from memline.store.database import in_chunks
from memline.store.expressions import one_of
from memline.store.tables.ledger import IS_PENDING, STORED_WORK, events, parts_of

UNREADABLE = "its row in the ledger is damaged; import the conversation with `memline backfill --again`"

_UNLEASED = {"lease": None, "holder": None}
_ADD = events.insert().returning(events.c.id)
_HELD = events.update().where(events.c.id == bindparam("row"), events.c.lease == bindparam("held"))
_KEEP = _HELD.returning(events.c.run_id)
_DUE = (
    select(events.c.id, events.c.user_id, events.c.priority, events.c.attempts)
    .where(IS_PENDING, events.c.stage == bindparam("stage"))
    .where(events.c.due_at <= bindparam("now"))
    .order_by(events.c.priority, events.c.id)
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_LEASE = (
    events.update()
    .where(one_of(events.c.id, "rows"))
    .values(attempts=events.c.attempts + 1)
    .returning(*(c for c in events.c if not c.name.endswith(("work", "retries", "_at"))), STORED_WORK)
)


def add(
    connection: Connection,
    parts: Sequence[Work | None],
    *,
    user: str,
    now: datetime,
    stage: Stage = Stage.EXTRACT,
    origin: Origin = Origin.CONVERSATION,
    priority: Priority = Priority.LIVE,
    **columns: Any,
) -> list[int]:
    """Store an event as one row for each part. A part with no work is done at once."""
    shared = {"user_id": user, "origin": origin, "priority": priority, "attempts": 0, **asdict(Outcome())}
    shared |= {"due_at": now, "published_at": now, **columns}
    ids: list[int] = []
    for work in parts:
        row = shared | {"part_of": ids[0] if ids else None} | _progress(stage if work else None, work, now)
        ids.append(connection.execute(_ADD, row).scalar_one())
    return ids


def add_refused(
    connection: Connection, user: str, conversation_id: str | None, reason: str, now: datetime
) -> None:
    [row] = add(connection, [None], user=user, now=now, conversation_id=conversation_id)
    connection.execute(events.update().where(events.c.id == row), {"state": State.FAILED, "error": reason})


def claim(
    connection: Connection,
    stage: Stage,
    *,
    now: datetime,
    until: datetime,
    holder: str,
    limit: int,
    one_per_user: bool = False,
    event_id: int | None = None,
) -> list[WorkItem]:
    """Lease the most urgent rows that are due, counting an attempt for each."""
    query = _DUE if event_id is None else _DUE.where(parts_of([event_id]))
    while due := connection.execute(query, {"stage": stage, "now": now, "limit": limit}).all():
        # A row that went wrong before goes alone, so that it cannot take others down with it.
        first = due[0]
        rows = (
            [first] if first.attempts else [r for r in due if r.priority == first.priority and not r.attempts]
        )
        if one_per_user:
            rows = list({row.user_id: row for row in reversed(rows)}.values())
        if jobs := lease(connection, [row.id for row in rows], now=now, until=until, holder=holder):
            return jobs
    return []


def lease(
    connection: Connection, row_ids: list[int], *, now: datetime, until: datetime, holder: str
) -> list[WorkItem]:
    """A row that cannot be decoded fails here, and is left out."""
    values = {"rows": row_ids, "lease": secrets.token_hex(8), "holder": holder, "due_at": until}
    jobs = []
    for row in sorted(connection.execute(_LEASE, values), key=lambda row: row.id):
        try:
            jobs.append(_job_of(row))
        except ValueError:
            fail_unreadable(connection, row.id, now)
    return jobs


def fail_unreadable(connection: Connection, row_id: int, now: datetime, *, erase: bool = False) -> None:
    values = {"state": State.FAILED, "error": UNREADABLE, "finished_at": now, "batch_id": None, **_UNLEASED}
    connection.execute(
        events.update().where(events.c.id == row_id), values | ({"work": None} if erase else {})
    )


def advance(connection: Connection, job: WorkItem, now: datetime) -> bool:
    """Store a stage's output. False if the lease was lost, and then nothing has changed."""
    return _change(connection, job, attempts=0, due_at=now, **_output(job, now))


def advance_and_keep(connection: Connection, job: WorkItem, now: datetime, until: datetime) -> bool:
    """Store a stage's output and, under the same lease, count the first attempt at the next stage."""
    values = {"row": job.id, "held": job.lease, "attempts": 1, "due_at": until, **_output(job, now)}
    if kept := connection.execute(_KEEP, values).first():
        job.attempts, job.run_id = 1, kept.run_id  # A backfill may have adopted the row meanwhile.
    return kept is not None


def postpone(
    connection: Connection, job: WorkItem, due_at: datetime, error: str | None, *, refund: bool
) -> bool:
    refunded = _HELD.values(attempts=events.c.attempts - int(refund))
    values = {"row": job.id, "held": job.lease, "due_at": due_at, "error": error, **_UNLEASED}
    return connection.execute(refunded, values).rowcount == 1


def excuse(connection: Connection, job: WorkItem) -> None:
    """Give back the attempt of a job whose row another has taken over, even if that one failed it."""
    taken_over = (events.c.id == job.id, events.c.stage == job.stage, events.c.attempts > job.attempts)
    # A claim past the last attempt fails the row without a try, so it does not count either.
    used = case((events.c.state == State.FAILED, job.attempts), else_=events.c.attempts)
    refund = {"attempts": used - 1, "state": State.PENDING, "finished_at": None}
    connection.execute(events.update().where(*taken_over).values(refund))


def attempts(connection: Connection, job: WorkItem) -> int:
    """Fewer than at the claim, if an earlier one has been excused since."""
    return connection.scalar(select(events.c.attempts).where(events.c.id == job.id).with_for_update()) or 0


def fail(connection: Connection, job: WorkItem, error: str, now: datetime) -> bool:
    return _change(connection, job, state=State.FAILED, error=error, finished_at=now)


def renew(connection: Connection, jobs: Collection[WorkItem], until: datetime) -> None:
    connection.execute(_HELD, [{"row": job.id, "held": job.lease, "due_at": until} for job in jobs])


def holders(connection: Connection) -> list[str]:
    leased = select(events.c.holder).where(IS_PENDING, events.c.holder.is_not(None))
    return list(connection.scalars(leased.distinct()))


def end_leases(connection: Connection, holder: str, now: datetime, *, refund: bool) -> None:
    held = events.update().where(IS_PENDING, events.c.holder == holder)
    connection.execute(held.values(due_at=now, attempts=events.c.attempts - int(refund), **_UNLEASED))


def requeue(
    connection: Connection,
    now: datetime,
    *,
    user: str | None = None,
    event_ids: Collection[int] | None = None,
) -> list[tuple[int, Stage]]:
    """Give failed rows a fresh set of attempts. Returns each one's event and stage."""
    failed = select(*events.c["id", "part_of", "stage", "finished_at", "retries"]).with_for_update()
    failed = failed.where(events.c.state == State.FAILED, events.c.work.is_not(None))
    rows = [row for some in _chosen(user, event_ids) for row in connection.execute(failed.where(some))]
    queued = {"state": State.PENDING, "attempts": 0, "due_at": now, "error": None, "finished_at": None}
    retried = [
        {"row": r.id, "retries": [*(r.retries or ()), [(r.finished_at or now).isoformat(), now.isoformat()]]}
        for r in rows
    ]
    if retried:
        connection.execute(events.update().where(events.c.id == bindparam("row")).values(queued), retried)
    return [(row.part_of or row.id, Stage(row.stage)) for row in rows]


def remove_refused(connection: Connection, user: str | None, event_ids: Collection[int] | None) -> set[int]:
    """Remove events that failed at intake, and so hold nothing. Returns their ids."""
    refused = events.delete().filter_by(state=State.FAILED, stage=None).returning(events.c.id)
    return {row for some in _chosen(user, event_ids) for row in connection.scalars(refused.where(some))}


def adopt(connection: Connection, event_ids: Collection[int], run_id: str) -> None:
    for chunk in in_chunks(event_ids):
        connection.execute(events.update().where(parts_of(chunk)).values(run_id=run_id))


def hasten(connection: Connection, now: datetime) -> None:
    """End the wait of every row that is waiting out a failure."""
    waiting = (IS_PENDING, events.c.lease.is_(None), events.c.error.is_not(None))
    connection.execute(events.update().where(*waiting, events.c.batch_id.is_(None)).values(due_at=now))


def _job_of(row: Row[Any]) -> WorkItem:
    return WorkItem(
        id=row.id,
        user=row.user_id,
        conversation_id=row.conversation_id,
        project=row.project,
        origin=Origin(row.origin),
        run_id=row.run_id,
        stage=Stage(row.stage),
        attempts=row.attempts,
        lease=row.lease,
        work=Work.model_validate_json(row.work),
        backend=row.backend,
        outcome=Outcome(row.added, row.merged, row.superseded, row.dropped),
        memory_id=row.memory_id,
    )


def _chosen(user: str | None, event_ids: Collection[int] | None) -> list[ColumnElement[bool]]:
    """A condition for each statement that it takes to reach them all. None means any."""
    own = true() if user is None else events.c.user_id == user
    return [own] if event_ids is None else [own & parts_of(chunk) for chunk in in_chunks(event_ids)]


def _output(job: WorkItem, now: datetime) -> dict[str, Any]:
    values = {"backend": job.backend, "memory_id": job.memory_id, "error": None}
    return values | _progress(job.stage, job.work, now) | asdict(job.outcome)


def _progress(stage: Stage | None, work: Work | None, now: datetime) -> dict[str, Any]:
    if stage is None or work is None:
        return {"state": State.DONE, "stage": None, "work": None, "finished_at": now}
    text = work.model_dump_json(exclude_defaults=True)
    return {"state": State.PENDING, "stage": stage, "work": text, "finished_at": None}


def _change(connection: Connection, job: WorkItem, **values: Any) -> bool:
    return connection.execute(_HELD, {"row": job.id, "held": job.lease, **_UNLEASED, **values}).rowcount == 1
