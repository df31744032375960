"""Figures that every process adds to, and the sums that monitoring takes from other tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, select

from memline.domain.memory import Origin, Status
from memline.domain.timeline import Expiry
from memline.domain.work import Priority
from memline.store.database import upsert
from memline.store.memories.lists import status_given
from memline.store.tables.ledger import IS_PENDING, events
from memline.store.tables.memories import memories, wordings
from memline.store.tables.operations import measures
from memline.store.tables.spend import usage

_MOST_SECONDS_AHEAD = 300
_CALLS = usage.c.model.is_not(None)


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
        # Marks are times, and one that is far ahead of a fresh one came from a wrong clock.
        "greatest": case((stored.between(given, given + _MOST_SECONDS_AHEAD), stored), else_=given),
        "replace": given,
    }
    statement = insert.on_conflict_do_update(index_elements=Series._fields, set_={"value": merged[how]})
    # In one order, so that two processes cannot each hold a row that the other wants.
    for series in sorted(values):
        connection.execute(statement, series._asdict() | {"value": values[series]})


def read(connection: Connection, name: str | None = None) -> dict[Series, float]:
    query = select(measures) if name is None else select(measures).where(measures.c.name == name)
    return {Series(row.name, row.labels, row.part): row.value for row in connection.execute(query)}


ModelUse = dict[tuple[str, str], Counter[str]]
"""Sums by model and purpose. Time and cost are in millionths, so that no order of adding can lower them."""


def model_use(
    connection: Connection, bounds: Sequence[float], *, after: int, through: int | None = None
) -> ModelUse:
    """Over a range of ids. Under each bound are the timed calls within it. A batch's calls are not timed."""
    timed = usage.c.seconds > 0
    sums: dict[str, ColumnElement[Any]] = {
        "calls": func.count(),
        **{kind: func.sum(usage.c[f"{kind}_tokens"]) for kind in ("input", "output", "cached")},
        **{name: func.sum(func.round(usage.c[name] * 1e6)) for name in ("cost", "seconds")},
        **{str(bound): func.count().filter(timed, usage.c.seconds <= bound) for bound in bounds},
        "timed": func.count().filter(timed),
    }
    within = [_CALLS, usage.c.id > after, *([] if through is None else [usage.c.id <= through])]
    named = usage.c["model", "purpose"]
    rows = connection.execute(select(*named, *sums.values()).where(*within).group_by(*named))
    return {
        (model, purpose): Counter({name: int(value or 0) for name, value in zip(sums, values, strict=True)})
        for model, purpose, *values in rows
    }


def last_call_id(connection: Connection) -> int:
    return connection.scalar(select(usage.c.id).where(_CALLS).order_by(usage.c.id.desc()).limit(1)) or 0


def oldest_pending(connection: Connection) -> dict[Priority, datetime]:
    oldest = select(events.c.priority, func.min(events.c.published_at)).where(IS_PENDING)
    return {Priority(row[0]): row[1] for row in connection.execute(oldest.group_by(events.c.priority))}


def any_finished_between(connection: Connection, start: datetime, end: datetime) -> bool:
    finished = select(events.c.id).where(events.c.finished_at > start, events.c.finished_at <= end)
    # `remember` and corrections take only their own event through, so they say nothing of the others.
    newest_first = finished.where(events.c.origin == Origin.CONVERSATION).order_by(events.c.id.desc())
    return connection.scalar(newest_first.limit(1)) is not None


class Known(NamedTuple):
    id: str
    user: str
    project: str | None
    content: str


def recallable_sample(connection: Connection, size: int, expiry: Expiry, confidence: float) -> list[Known]:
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
