"""Figures that every process adds to, and the sums that monitoring takes from other tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, case, func, select

from memline.memory import Status
from memline.store.database import upsert
from memline.store.listing import status_given
from memline.store.tables.ledger import events
from memline.store.tables.memories import memories, wordings
from memline.store.tables.monitoring import measures
from memline.store.tables.spend import usage
from memline.work import Priority, State


class Series(NamedTuple):
    name: str
    labels: str = ""
    part: str = ""


def merge(
    connection: Connection, values: Mapping[Series, float], how: Literal["add", "greatest", "replace"]
) -> None:
    insert = upsert(connection, measures)
    stored, given = measures.c.value, insert.excluded.value
    merged = {
        "add": stored + given,
        "greatest": case((stored > given, stored), else_=given),
        "replace": given,
    }
    statement = insert.on_conflict_do_update(index_elements=Series._fields, set_={"value": merged[how]})
    # In one order, so that two processes cannot each hold a row that the other wants.
    for series in sorted(values):
        connection.execute(statement, series._asdict() | {"value": values[series]})


def read(connection: Connection, name: str | None = None) -> dict[Series, float]:
    query = select(measures) if name is None else select(measures).where(measures.c.name == name)
    return {Series(row.name, row.labels, row.part): row.value for row in connection.execute(query)}


@dataclass(frozen=True, slots=True)
class ModelUse:
    """All calls ever made to one model for one purpose."""

    model: str
    purpose: str
    calls: int
    tokens: dict[str, int]
    cost: float
    seconds: float
    within: Sequence[int]
    """How many timed calls ended within each bound, and then in all. A batch's calls are not timed."""


def model_use(connection: Connection, bounds: Sequence[float]) -> list[ModelUse]:
    kinds, timed = ("input", "output", "cached"), usage.c.seconds > 0
    summed = [*(f"{kind}_tokens" for kind in kinds), "cost", "seconds"]
    query = select(
        usage.c.model,
        usage.c.purpose,
        func.count(),
        *(func.coalesce(func.sum(usage.c[name]), 0) for name in summed),
        *(func.count().filter(timed, usage.c.seconds <= bound) for bound in bounds),
        func.count().filter(timed),
    )
    rows = connection.execute(query.where(usage.c.model.is_not(None)).group_by(*usage.c["model", "purpose"]))
    return [
        ModelUse(row[0], row[1], row[2], dict(zip(kinds, row[3:6], strict=True)), row[6], row[7], row[8:])
        for row in rows
    ]


def oldest_pending(connection: Connection) -> dict[Priority, datetime]:
    oldest = select(events.c.priority, func.min(events.c.published_at)).where(events.c.state == State.PENDING)
    return {Priority(row[0]): row[1] for row in connection.execute(oldest.group_by(events.c.priority))}


def any_finished_since(connection: Connection, moment: datetime) -> bool:
    newest_first = select(events.c.id).where(events.c.finished_at > moment).order_by(events.c.id.desc())
    return connection.scalar(newest_first.limit(1)) is not None


class Known(NamedTuple):
    id: str
    user: str
    project: str | None
    content: str


def recallable_sample(connection: Connection, size: int, expiry: datetime, confidence: float) -> list[Known]:
    """Memories of any users that recall should return, drawn at random."""
    drawn = (
        select(*memories.c["id", "user_id", "project", "wording_id"])
        .where(status_given(expiry) == Status.ACTIVE, memories.c.confidence > confidence)
        .order_by(func.random())
        .limit(size)
        .subquery()
    )
    worded = select(drawn.c.id, drawn.c.user_id, drawn.c.project, wordings.c.content)
    query = worded.join_from(drawn, wordings, wordings.c.id == drawn.c.wording_id)
    return [Known(*row) for row in connection.execute(query)]
