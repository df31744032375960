"""Which messages the ledger has accepted."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Insert, bindparam, func, select

from memline.store.database import built_once, sent_together, upsert
from memline.store.erasure.tombstones import Tombstones
from memline.store.expressions import for_ids, one_of
from memline.store.tables.ledger import EVENT_ID, events, fingerprints
from memline.store.tables.memories import tombstones
from memline.store.users import User
from memline.text.words import Span


class Seen(NamedTuple):
    row_id: int | None
    event_id: int | None
    state: str | None
    forgotten: bool
    """The whole message was forgotten, with its conversation, project or user."""
    forgotten_quotes: list[Span]
    run_id: str | None


_HAS_TOMBSTONE = (
    select(tombstones.c.id)
    .where(tombstones.c.user_id == fingerprints.c.user_id, tombstones.c.digest == fingerprints.c.digest)
    .exists()
)
_SEEN = (
    select(
        fingerprints.c.digest,
        events.c.id,
        EVENT_ID,
        events.c.state,
        fingerprints.c.forgotten,
        _HAS_TOMBSTONE,
        events.c.run_id,
    )
    .outerjoin(events, events.c.id == fingerprints.c.event_id)
    .where(fingerprints.c.user_id == bindparam("user"))
    .where(one_of(fingerprints.c.digest, "digests"))
)


def seen(connection: Connection, user: User, digests: Iterable[str]) -> dict[str, Seen]:
    wanted = list(digests)
    rows = connection.execute(_SEEN, {"user": user.id, "digests": wanted}).all() if wanted else []
    buried = Tombstones(connection, user.id, [row[0] for row in rows if row[5]])
    return {row[0]: Seen(row[1], row[2], row[3], row[4], buried.spans(row[0]), row[6]) for row in rows}


def latest(connection: Connection, user: User, conversation_id: str) -> set[str]:
    """Those of the conversation's last ledger row that had any message."""
    own = (
        fingerprints.c.user_id == user.id,
        fingerprints.c.conversation_key == user.conversation_key(conversation_id),
        fingerprints.c.digest != user.digest("silent", conversation_id),
    )
    last = connection.scalar(select(func.max(fingerprints.c.event_id)).where(*own))
    found = select(fingerprints.c.digest).where(
        *own, fingerprints.c.event_id == last, ~fingerprints.c.forgotten
    )
    return set(connection.scalars(found))


def mark_forgotten(connection: Connection, user: User, digests: Iterable[str]) -> None:
    own = fingerprints.update().where(fingerprints.c.user_id == user.id)
    for_ids(connection, own.where(one_of(fingerprints.c.digest, "ids")).values(forgotten=True), digests)


def claim(
    connection: Connection, user: User, rows: dict[str, int], conversation_id: str, project: str | None
) -> None:
    """Tie each fingerprint to the ledger row that reads its message."""
    shared = {
        "user_id": user.id,
        "conversation_key": user.conversation_key(conversation_id),
        "project_key": project and user.project_key(project),
        "forgotten": False,
    }
    claimed = [shared | {"digest": digest, "event_id": row_id} for digest, row_id in rows.items()]
    connection.execute(_claim(connection), claimed)


@built_once
def _claim(connection: Connection) -> Insert:
    insert = upsert(connection, fingerprints)
    moved = insert.on_conflict_do_update(
        index_elements=["user_id", "digest"], set_={"event_id": insert.excluded.event_id}
    )
    return sent_together(moved, connection.dialect.name)
