"""Rows that have served their purpose. They are found without a lock, and removed a few at a time."""

from datetime import datetime

from sqlalchemy import Connection, or_, select

from memline.domain.work import State
from memline.store.tables.derived import derived
from memline.store.tables.ledger import events, parts_of
from memline.store.tables.spend import usage

_WITHDRAWN = (derived.c.kind == "summary", derived.c.body.is_(None))
# A batch's reservation has a purpose, and is settled whenever its results are collected.
_RESERVED = usage.c.model.is_(None) & usage.c.purpose.is_(None)


def events_done_by(connection: Connection, cutoff: datetime) -> list[int]:
    part = events.alias()
    kept = select(part.c.id).where(
        part.c.part_of == events.c.id, or_(part.c.state != State.DONE, part.c.finished_at > cutoff)
    )
    done = (events.c.part_of.is_(None), events.c.state == State.DONE, events.c.finished_at <= cutoff)
    return list(connection.scalars(select(events.c.id).where(*done, ~kept.exists()).order_by(events.c.id)))


def remove_events(connection: Connection, event_ids: list[int]) -> int:
    """Done is final, so there is nothing to check again. Fingerprints stay, and keep a repeat free."""
    removed = events.delete().where(parts_of(event_ids)).returning(events.c.part_of)
    return connection.scalars(removed).all().count(None)


def reservations_made_by(connection: Connection, cutoff: datetime) -> list[int]:
    return list(connection.scalars(select(usage.c.id).where(_RESERVED, usage.c.at <= cutoff)))


def remove_reservations(connection: Connection, ids: list[int]) -> int:
    return connection.execute(usage.delete().where(_RESERVED, usage.c.id.in_(ids))).rowcount


def withdrawn_summaries(connection: Connection) -> list[int]:
    return list(connection.scalars(select(derived.c.id).where(*_WITHDRAWN)))


def remove_withdrawn_summaries(connection: Connection, ids: list[int]) -> int:
    return connection.execute(derived.delete().where(*_WITHDRAWN, derived.c.id.in_(ids))).rowcount
