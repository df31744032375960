"""When things arrived, for mending those that an earlier version stored with a date in the future."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, func, select

from memline.domain.memory import Origin
from memline.domain.records import Record
from memline.store.tables.derived import derived
from memline.store.tables.ledger import events
from memline.store.tables.memories import history, memories
from memline.text.clock import UNDATED

# Machines that share a store disagree a little, and a person's change comes just after its rivals.
_LEEWAY = timedelta(minutes=1)
_NOTED_AS = {Origin.RESTORE: ("restored",), Origin.EDIT: ("edited", "promoted", "merged")}
_OTHERWISE_NOTED_AS = ("added", "repeated", "merged")
_AHEAD = select(memories.c.id).where(
    memories.c.user_id == bindparam("user"), memories.c.last_said_at > bindparam("limit")
)


def is_ahead(moment: datetime, now: datetime) -> bool:
    return moment > now + _LEEWAY


def memories_ahead(connection: Connection, user: str, now: datetime) -> list[str]:
    return list(connection.scalars(_AHEAD, {"user": user, "limit": now + _LEEWAY}))


def of_event(connection: Connection, event_id: int) -> datetime:
    """When it was published or, once its row is gone, when the last one before it was."""
    latest = select(events.c.published_at).where(events.c.id <= event_id).order_by(events.c.id.desc())
    return connection.scalar(latest.limit(1)) or UNDATED


def pull_back(connection: Connection, record: Record, now: datetime) -> None:
    """Date what lies in the future by the memory's own history, so that a slow clock spoils nothing."""
    if not is_ahead(max([record.last_said_at, *record.overruled]), now):
        return
    latest = select(history.c.action, func.max(history.c.at)).where(history.c.memory_id == record.id)
    noted: dict[str, datetime] = {row[0]: row[1] for row in connection.execute(latest.group_by("action"))}

    def arrived(moment: datetime, actions: tuple[str, ...]) -> datetime:
        arrival = max((noted[each] for each in actions if each in noted), default=record.stored_at)
        return min(moment, arrival) if is_ahead(moment, now) else moment

    for key, saying in record.sayings.items():
        actions = _NOTED_AS.get(saying.origin, _OTHERWISE_NOTED_AS)
        if (said_at := arrived(saying.said_at, actions)) != saying.said_at:
            record.sayings[key] = replace(saying, said_at=said_at)
            owner = select(memories.c.user_id).where(memories.c.id == record.id).scalar_subquery()
            anchor = derived.update().filter_by(user_id=owner, kind="anchor", key=saying.conversation_id)
            connection.execute(anchor.where(derived.c.at > now + _LEEWAY).values(at=said_at))
    record.overruled = [arrived(at, ("superseded",)) for at in record.overruled]
