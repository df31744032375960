"""Counts and sums for the server: how full the ledger is, and the figures behind its charts."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from sqlalchemy import Connection, func, or_, select

from memline.domain.memory import Status
from memline.domain.timeline import Expiry
from memline.domain.work import Priority
from memline.store.memories.lists import IS_MEMORY, status_given
from memline.store.tables.ledger import EVENT_ID, IS_PENDING, events
from memline.store.tables.memories import memories
from memline.store.tables.spend import usage

Wait = tuple[datetime, datetime | None]
"""Its start, and its end if it has one."""


def live_backlog(connection: Connection, user: str | None = None) -> int:
    """Pending rows that are not backfill. A long event has several."""
    query = select(func.count()).where(IS_PENDING, events.c.priority == Priority.LIVE)
    return connection.scalar(query if user is None else query.where(events.c.user_id == user)) or 0


def waits(connection: Connection, user: str, since: datetime) -> list[list[Wait]]:
    """For each event that was pending after `since`, the waits of its parts. Lying failed is no wait."""
    rows = connection.execute(
        select(EVENT_ID, *events.c["published_at", "finished_at", "retries"]).where(
            events.c.user_id == user, or_(IS_PENDING, events.c.finished_at >= since)
        )
    )
    found: defaultdict[int, list[Wait]] = defaultdict(list)
    for event_id, start, finished, retries in rows:
        for failed, queued in retries or ():
            found[event_id].append((start, datetime.fromisoformat(failed)))
            start = datetime.fromisoformat(queued)
        found[event_id].append((start, finished))
    return list(found.values())


def first_said(connection: Connection, user: str, expiry: Expiry) -> list[tuple[datetime, bool]]:
    """When each memory was first said, and whether it is active today."""
    query = select(memories.c.first_said_at, status_given(expiry)).where(
        memories.c.user_id == user, IS_MEMORY
    )
    return [(said_at, status == Status.ACTIVE) for said_at, status in connection.execute(query)]


def spend(connection: Connection, edges: Sequence[datetime]) -> list[float]:
    """Dollars spent between each edge and the next."""
    total = select(func.sum(usage.c.cost)).where(usage.c.model.is_not(None))
    return [
        connection.scalar(total.where(usage.c.at >= start, usage.c.at < end)) or 0.0
        for start, end in pairwise(edges)
    ]
