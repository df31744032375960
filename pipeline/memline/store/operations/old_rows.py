"""Rows that have served their purpose. They are found without a lock, and removed a few at a time."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, or_, select

from memline.domain.work import State
from memline.store.tables.derived import derived
from memline.store.tables.ledger import events
from memline.store.tables.spend import usage

_WITHDRAWN = (derived.c.kind == "summary", derived.c.body.is_(None))
# A batch's reservation has a purpose, and is settled whenever its results are collected.
_RESERVED = usage.c.model.is_(None) & usage.c.purpose.is_(None)


def events_done_by(connection: Connection, cutoff: datetime) -> list[int]:
    return list(connection.scalars(select(events.c.id).where(*_wholly_done(cutoff)).order_by(events.c.id)))


def remove_events(connection: Connection, event_ids: list[int]) -> int:
    """Done is final, so there is nothing to check again. Fingerprints stay, and keep a repeat free."""
    parts = or_(events.c.id.in_(event_ids), events.c.part_of.in_(event_ids))
    return connection.scalars(events.delete().where(parts).returning(events.c.part_of)).all().count(None)


def reservations_made_by(connection: Connection, cutoff: datetime) -> list[int]:
    return list(connection.scalars(select(usage.c.id).where(_RESERVED, usage.c.at <= cutoff)))


def remove_reservations(connection: Connection, ids: list[int]) -> int:
    return connection.execute(usage.delete().where(_RESERVED, usage.c.id.in_(ids))).rowcount


def withdrawn_summaries(connection: Connection) -> list[int]:
    return list(connection.scalars(select(derived.c.id).where(*_WITHDRAWN)))


def remove_withdrawn_summaries(connection: Connection, ids: list[int]) -> int:
    return connection.execute(derived.delete().where(*_WITHDRAWN, derived.c.id.in_(ids))).rowcount


def _wholly_done(cutoff: datetime) -> list[ColumnElement[bool]]:
    part = events.alias()
    kept = select(part.c.id).where(
        part.c.part_of == events.c.id, or_(part.c.state != State.DONE, part.c.finished_at > cutoff)
    )
    done = [events.c.part_of.is_(None), events.c.state == State.DONE, events.c.finished_at <= cutoff]
    return [*done, ~kept.exists()]
