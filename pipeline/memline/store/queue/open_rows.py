"""The last row of a conversation that is going on. It waits, so that one paid call reads many turns."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, Row, bindparam, select

from memline.domain.work import Stage, Work
from memline.store.tables.ledger import IS_PENDING, STORED_WORK, events, fingerprints
from memline.store.tables.memories import tombstones

OPEN = "its conversation is going on; `memline retry` has it read now"
WAIT = timedelta(minutes=30)

_IS_OPEN = (IS_PENDING, events.c.stage == Stage.EXTRACT, events.c.error == OPEN)
_FIND = select(events.c.id, STORED_WORK).where(
    *_IS_OPEN,
    events.c.attempts == 0,
    events.c.user_id == bindparam("user"),
    events.c.conversation_id == bindparam("conversation"),
)


def exist(connection: Connection, user: str, conversation_id: str) -> bool:
    return connection.execute(_FIND, {"user": user, "conversation": conversation_id}).first() is not None


def leave_open(connection: Connection, row_id: int, now: datetime) -> None:
    connection.execute(events.update().where(events.c.id == row_id).values(error=OPEN, due_at=now + WAIT))


def close(
    connection: Connection, user: str, conversation_id: str, resent: Collection[str], now: datetime
) -> None:
    """Delete each open row whose messages are all `resent`, so that they count as new. Any other is due."""
    rows = connection.execute(_FIND.with_for_update(), {"user": user, "conversation": conversation_id}).all()
    for row in rows:
        if _can_be_made_again(connection, user, row, resent):
            own = (fingerprints.c.user_id == user, fingerprints.c.event_id == row.id)
            connection.execute(fingerprints.delete().where(*own))
            connection.execute(events.delete().where(events.c.id == row.id))
        else:
            connection.execute(events.update().where(events.c.id == row.id).values(error=None, due_at=now))


def _can_be_made_again(
    connection: Connection, user: str, row: Row[int, str], resent: Collection[str]
) -> bool:
    """Forgetting knows a row by its id and changes its text, and a new row would undo both."""
    try:
        work = Work.model_validate_json(row.work)
    except ValueError:
        return False  # It becomes due, and then fails as any damaged row does.
    new = [turn.position for turn in work.passage.turns if turn.new] if work.passage else []
    if work.edited or not all(work.messages[position].fingerprint in resent for position in new):
        return False
    digests = [key.fingerprint for key in work.messages.values()]
    buried = select(tombstones.c.id).where(
        tombstones.c.user_id == user,
        (tombstones.c.last_event_id >= row.id) | tombstones.c.digest.in_(digests),
    )
    forgotten = select(fingerprints.c.digest).where(
        fingerprints.c.user_id == user, fingerprints.c.digest.in_(digests), fingerprints.c.forgotten
    )
    return not connection.scalar(select(buried.exists() | forgotten.exists()))
