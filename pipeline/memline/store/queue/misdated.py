"""Times that a clock wrote while it was ahead. Left alone, each would hold work back until it came."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, and_, bindparam, exists, or_, select

from memline.config.settings import Settings
from memline.store.queue.open_rows import OPEN, WAIT
from memline.store.queue.runs import NEVER
from memline.store.tables.ledger import IS_PENDING, events, pauses
from memline.store.tables.operations import heartbeats, jobs
from memline.store.tables.spend import batches, usage
from memline.store.types import Time

# The clocks of two machines may differ by this much with neither being wrong.
SKEW = timedelta(seconds=30)
# Longer than any pause, or wait after a failure.
_LONGEST_WAIT_SECONDS = 360

_NOW, _PRESENT, _HORIZON = (bindparam(name, type_=Time) for name in ("now", "present", "horizon"))
_WAITS_FOR_NOTHING = and_(events.c.lease.is_(None), events.c.error.is_(None))
_EVENT = and_(
    IS_PENDING,
    events.c.due_at < NEVER,
    or_(events.c.error.is_distinct_from(OPEN), events.c.due_at > bindparam("open_until", type_=Time)),
    or_(events.c.due_at > _HORIZON, and_(_WAITS_FOR_NOTHING, events.c.due_at > _PRESENT)),
)
_PAUSE = or_(pauses.c.until > _HORIZON, pauses.c.since > _PRESENT)
_JOB = jobs.c.leased_until > _HORIZON
_HEARTBEAT = heartbeats.c.expires_at > _HORIZON
_BATCH = batches.c.created_at > _PRESENT
# It would count against the limit of every day until then.
_SPEND = usage.c.at > _HORIZON

_KINDS = {
    "events": _EVENT,
    "pauses": _PAUSE,
    "jobs": _JOB,
    "heartbeats": _HEARTBEAT,
    "batches": _BATCH,
    "spending": _SPEND,
}
_FIND = select(*(exists().where(condition) for condition in _KINDS.values()))
_CORRECTIONS = (
    events.update().where(_EVENT).values(due_at=_NOW),
    events.update().where(IS_PENDING, events.c.published_at > _PRESENT).values(published_at=_NOW),
    pauses.update().where(_PAUSE).values(since=_NOW, until=_NOW),
    jobs.update().where(_JOB).values(lease=None, leased_until=None),
    heartbeats.delete().where(_HEARTBEAT),
    batches.update().where(_BATCH).values(created_at=_NOW),
    usage.update().where(_SPEND).values(at=_NOW),
)


def kinds(connection: Connection, now: datetime, settings: Settings) -> list[str]:
    """What bears such a time, in words."""
    found = connection.execute(_FIND, _bounds(now, settings)).one()
    return [kind for kind, any_ in zip(_KINDS, found, strict=True) if any_]


def correct(connection: Connection, now: datetime, settings: Settings) -> None:
    """A live process renews its lease or heartbeat, so a wrong guess only repeats some work."""
    for statement in _CORRECTIONS:
        connection.execute(statement, _bounds(now, settings))


def _bounds(now: datetime, settings: Settings) -> dict[str, datetime]:
    """Nothing has happened after `present`, and no wait that began by then ends after `horizon`."""
    present = now + SKEW + timedelta(seconds=settings.retry_seconds)
    longest = max(_LONGEST_WAIT_SECONDS, 2 * settings.lease_seconds, 4 * settings.monitor_seconds)
    horizon = present + timedelta(seconds=longest)
    return {"now": now, "present": present, "horizon": horizon, "open_until": present + WAIT}
