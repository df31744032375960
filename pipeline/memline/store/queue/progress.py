"""Reading how far the ledger has come."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, or_, select

from memline.domain.work import Outcome, Stage, State
from memline.store.tables.ledger import EVENT_ID, IS_PENDING, events, parts_of

_COUNTS = (events.c.added, events.c.merged, events.c.superseded, events.c.dropped)
_LAST_ID = select(func.max(events.c.id))
_BACKLOG = (
    select(
        events.c.stage,
        func.count(),
        func.count().filter(events.c.due_at <= bindparam("now")),
        func.count(events.c.lease).filter(events.c.due_at > bindparam("now")),
        func.min(events.c.due_at),
    )
    .where(IS_PENDING)
    .group_by(events.c.stage)
)


@dataclass(frozen=True, slots=True, kw_only=True)
class EventState:
    """An event is pending while any part is, and else failed if any part failed."""

    id: int
    user: str
    conversation_id: str | None
    state: State
    stage: str | None
    attempts: int
    error: str | None
    backend: str | None
    published_at: datetime
    outcome: Outcome
    memory_id: str | None
    finished_at: datetime | None = None
    retries: int = 0
    """How often it was queued again after it had failed."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Which events are meant. With nothing given, all of them."""

    user: str | None = None
    run_id: str | None = None
    event_id: int | None = None
    run_ids: tuple[str, ...] | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        # For one event, SQLite must not go through all its user's.
        owner = events.c.user_id if self.event_id is None else events.c.user_id + ""
        given = {owner: self.user, events.c.run_id: self.run_id}
        conditions = [column == value for column, value in given.items() if value is not None]
        if self.event_id is not None:
            conditions.append(or_(events.c.id == self.event_id, events.c.part_of == self.event_id))
        if self.run_ids is not None:
            conditions.append(events.c.run_id.in_(self.run_ids))
        return conditions


EVERYTHING = Selection()


def counts(connection: Connection, selection: Selection = EVERYTHING) -> dict[str, int]:
    def count(counted: ColumnElement[Any], *conditions: ColumnElement[bool]) -> Any:
        return select(func.count(counted)).where(*conditions, *selection.conditions()).scalar_subquery()

    total, pending, unfinished = connection.execute(
        select(
            count(events.c.id, events.c.part_of.is_(None)),
            count(EVENT_ID.distinct(), IS_PENDING),
            count(EVENT_ID.distinct(), events.c.state.in_([State.PENDING, State.FAILED])),
        )
    ).one()
    return {"pending": pending, "done": total - unfinished, "failed": unfinished - pending}


def outcome(connection: Connection, selection: Selection) -> Outcome:
    sums = select(*(func.coalesce(func.sum(column), 0) for column in _COUNTS)).where(*selection.conditions())
    return Outcome(*connection.execute(sums).one())


def backends(connection: Connection, selection: Selection) -> list[str]:
    ran = select(events.c.backend).where(events.c.backend.is_not(None), *selection.conditions())
    return sorted(connection.scalars(ran.distinct()))


def states(
    connection: Connection, selection: Selection, *, state: State | None = None, limit: int = 100
) -> list[EventState]:
    """The newest events, or the newest that have a part in `state`."""
    chosen = select(EVENT_ID).where(*selection.conditions(), *([events.c.state == state] if state else []))
    ids = list(connection.scalars(chosen.distinct().order_by(EVENT_ID.desc()).limit(limit)))
    rows = connection.execute(
        select(EVENT_ID.label("event_id"), *(column for column in events.c if column.name != "work"))
        .where(parts_of(ids))
        .order_by(EVENT_ID.desc(), events.c.id)
    )
    return [_state_of(list(parts)) for _, parts in groupby(rows, lambda row: row.event_id)]


@dataclass(frozen=True, slots=True)
class Backlog:
    """The pending rows at one stage."""

    rows: int
    due: int
    leased: int
    next_due_at: datetime


def backlog(connection: Connection, now: datetime, selection: Selection = EVERYTHING) -> dict[Stage, Backlog]:
    conditions = selection.conditions()
    rows = connection.execute(_BACKLOG.where(*conditions) if conditions else _BACKLOG, {"now": now})
    return {Stage(row[0]): Backlog(*row[1:]) for row in rows}


def last_event_id(connection: Connection) -> int:
    return connection.scalar(_LAST_ID) or 0


def _state_of(parts: Sequence[Row[Any]]) -> EventState:
    part = min(parts, key=lambda part: [State.PENDING, State.FAILED, State.DONE].index(part.state))
    return EventState(
        id=part.event_id,
        user=part.user_id,
        conversation_id=part.conversation_id,
        state=State(part.state),
        stage=part.stage,
        attempts=part.attempts,
        error=part.error,
        backend=part.backend,
        published_at=part.published_at,
        outcome=Outcome(*(sum(getattr(each, column.name) for each in parts) for column in _COUNTS)),
        memory_id=part.memory_id,
        finished_at=part.finished_at,
        retries=len(part.retries or ()),
    )
