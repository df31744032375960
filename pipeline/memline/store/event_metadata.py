"""Keeping the metadata of conversations, and finding conversations and memories by it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, select

from memline.domain.history import FORGOTTEN
from memline.domain.metadata import MAX_METADATA_KEYS, redacted, with_texts, without_prose
from memline.errors import LimitError
from memline.store.expressions import for_ids
from memline.store.tables.event_metadata import event_metadata
from memline.store.tables.memories import memories, sources, wordings
from memline.store.users import User

_OF_CONVERSATIONS = select(*event_metadata.c["conversation_id", "key", "value"]).where(
    event_metadata.c.user_id == bindparam("user"),
    event_metadata.c.conversation_id.in_(bindparam("ids", expanding=True)),
)


def has(connection: Connection, user: User, conversation_id: str, given: Mapping[str, Any]) -> bool:
    stored = select(event_metadata.c.digest).filter_by(user_id=user.id, conversation_id=conversation_id)
    return set(_digests(user, given)) <= set(connection.scalars(stored))


def put(
    connection: Connection,
    user: User,
    conversation_id: str,
    project: str | None,
    given: Mapping[str, Any],
    clean: Callable[[str], str],
) -> None:
    """A key that the conversation already has gets the new value, and its other keys stay."""
    if not given:
        return
    own = {"user_id": user.id, "conversation_id": conversation_id}
    kept = {
        key: {"key": key, "value": with_texts(value, clean), "digest": digest}
        for (key, value), digest in zip(map(redacted, given.items()), _digests(user, given), strict=True)
    }
    replaced = event_metadata.delete().filter_by(**own).where(event_metadata.c.key.in_(kept))
    for row in connection.execute(replaced.returning(event_metadata)):
        if row.digest == kept[row.key]["digest"] and FORGOTTEN in str(row.value):
            kept[row.key]["value"] = row.value
    connection.execute(event_metadata.insert().values(**own, project=project), list(kept.values()))
    count = select(func.count()).select_from(event_metadata).filter_by(**own)
    if connection.execute(count).scalar_one() > MAX_METADATA_KEYS:
        raise LimitError(f"metadata: a conversation is limited to {MAX_METADATA_KEYS} keys in all its events")


def scrub(
    connection: Connection, user: str, conversation_ids: Iterable[str], echoes: Callable[[str], bool]
) -> None:
    """A row keeps its digest, so filters still match, and `put` knows the value if it is sent again."""
    for conversation_id, stored in of(connection, user, conversation_ids).items():
        for key, value in stored.items():
            if (left := without_prose(value, echoes)) != value:
                row = event_metadata.update().filter_by(
                    user_id=user, conversation_id=conversation_id, key=key
                )
                connection.execute(row.values(value=left))


def of(connection: Connection, user: str, conversation_ids: Iterable[str]) -> Mapping[str, dict[str, Any]]:
    found: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for row in for_ids(connection, _OF_CONVERSATIONS, set(conversation_ids), user=user):
        found[row.conversation_id][row.key] = row.value
    return found


def conversations_with(connection: Connection, user: User, wanted: Mapping[str, Any]) -> set[str]:
    return set(connection.scalars(_matching(user, wanted)))


def memories_with(connection: Connection, user: User, wanted: Mapping[str, Any]) -> set[str]:
    """The memories that were said in a conversation which has all of these values."""
    said = (
        select(wordings.c.memory_id)
        .select_from(memories.join(wordings).join(sources))
        .where(memories.c.user_id == user.id)
    )
    return set(connection.scalars(said.where(sources.c.conversation_id.in_(_matching(user, wanted)))))


def _matching(user: User, wanted: Mapping[str, Any]) -> Select[str]:
    rows = select(event_metadata.c.conversation_id).where(
        event_metadata.c.user_id == user.id, event_metadata.c.digest.in_(_digests(user, wanted))
    )
    return rows.group_by(event_metadata.c.conversation_id).having(func.count() == len(wanted))


def _digests(user: User, given: Mapping[str, Any]) -> list[str]:
    return [user.digest("metadata", key, json.dumps(value, sort_keys=True)) for key, value in given.items()]
