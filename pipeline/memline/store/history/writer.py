"""Adding, replacing and removing kept messages. Every call is made under the user's lock."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, select

from memline.domain.history import FORGOTTEN, Speaker
from memline.store import users
from memline.store.database import insert_rows
from memline.store.expressions import for_ids, one_of
from memline.store.history import handoffs
from memline.store.history.full_text import Terms
from memline.store.tables.history import conversations, excerpts, messages
from memline.store.users import User
from memline.text.clock import UNDATED
from memline.text.excerpts import cut, search_terms
from memline.text.words import word_count


def _of_its_messages(value: Any) -> Select[Any]:
    return select(value).where(messages.c.conversation == conversations.c.id)


_BY_ID = messages.update().where(messages.c.id == bindparam("row"))
_HELD = select(*messages.c["key", "id", "conversation", "version", "said_at"]).where(
    messages.c.user_id == bindparam("user"), one_of(messages.c.key, "keys")
)
_IN_ORDER = (
    select(*messages.c["id", "key", "position", "said_at"])
    .filter_by(conversation=bindparam("row"))
    .order_by(messages.c.position)
)
_BEGIN = conversations.insert().returning(conversations.c.id)
_DESCRIBE = conversations.update().filter_by(id=bindparam("row"))
_ADD = messages.insert().returning(messages.c.key, messages.c.id)
_TEXTS = select(messages.c.id, messages.c.text).where(one_of(messages.c.id, "ids"))
_REMOVE = messages.delete().where(one_of(messages.c.id, "ids")).returning(messages.c.conversation)
_UNINDEX = excerpts.delete().where(one_of(excerpts.c.message, "ids"))
_CHOSEN = one_of(conversations.c.id, "ids")
_DROP_EMPTY = conversations.delete().where(_CHOSEN, ~_of_its_messages(messages.c.id).exists())
_LATEST_PROJECT = (
    _of_its_messages(messages.c.project)
    .where(messages.c.project.is_not(None))
    .order_by(messages.c.position.desc())
    .limit(1)
)
_REFRESH = (
    conversations.update()
    .where(_CHOSEN)
    .values(
        project=_LATEST_PROJECT.scalar_subquery(),
        started_at=_of_its_messages(func.min(messages.c.said_at)).scalar_subquery(),
        ended_at=_of_its_messages(func.max(messages.c.said_at)).scalar_subquery(),
        message_count=_of_its_messages(func.count()).scalar_subquery(),
    )
)


@dataclass(frozen=True, kw_only=True)
class NewMessage:
    key: str
    version: str
    fingerprint: str | None
    message_id: str | None
    role: Speaker
    name: str | None
    project: str | None
    said_at: datetime
    text: str


class Held(NamedTuple):
    """A message that the store has."""

    id: int
    conversation: int
    version: str
    said_at: datetime


def held(connection: Connection, user: str, keys: Sequence[str]) -> dict[str, Held]:
    rows = connection.execute(_HELD, {"user": user, "keys": keys})
    return {key: Held(*rest) for key, *rest in rows}


def texts(connection: Connection, rows: Iterable[int]) -> dict[int, str]:
    return {row.id: row.text for row in for_ids(connection, _TEXTS, rows)}


def begin(connection: Connection, user: str, conversation_id: str, now: datetime) -> int:
    """A conversation's row, for `refresh` to fill in once it has messages."""
    row = {"user_id": user, "conversation_id": conversation_id, "message_count": 0, "partial": False}
    row |= dict.fromkeys(("stored_at", "started_at", "ended_at"), now)
    added: int = connection.execute(_BEGIN, row).scalar_one()
    return added


def describe(connection: Connection, conversation: int, **columns: Any) -> None:
    connection.execute(_DESCRIBE, {"row": conversation, **columns})


def mark_partial(connection: Connection, rows: Collection[int]) -> None:
    """Drop what is said about these conversations for good."""
    dropped = dict.fromkeys(("title", "activity", "account"))
    for_ids(connection, conversations.update().where(_CHOSEN).values(partial=True, **dropped), rows)
    handoffs.rebuild(connection, rows)


def order(connection: Connection, conversation: int) -> dict[str, datetime]:
    """When each of a conversation's messages was said, by key and in order."""
    return {row.key: row.said_at for row in connection.execute(_IN_ORDER, {"row": conversation})}


def add(
    connection: Connection, user: User, conversation: int, new: Sequence[NewMessage], keys: Sequence[str]
) -> None:
    """`keys` are those of all the conversation's messages, old and new, in order."""
    positions = {key: position for position, key in enumerate(keys)}
    moved = [
        {"row": row.id, "position": positions[row.key]}
        for row in connection.execute(_IN_ORDER, {"row": conversation})
        if row.position != positions[row.key]
    ]
    if moved:
        connection.execute(_BY_ID, moved)
    place = {"user_id": user.id, "conversation": conversation}
    rows = [vars(each) | place | {"position": positions[each.key]} for each in new]
    added = connection.execute(_ADD, rows)
    ids = {row.key: row.id for row in added}
    _index(connection, user, [(ids[each.key], each.role, each.text) for each in new])


def rewrite(connection: Connection, user: User, changes: Mapping[int, Mapping[str, Any]]) -> None:
    """Give messages a new `text`, and any other columns, and cut them afresh."""
    rewritten = []
    for row, columns in changes.items():
        role = connection.execute(_BY_ID.returning(messages.c.role), {"row": row, **columns}).scalar_one()
        rewritten.append((row, role, columns["text"]))
    for_ids(connection, _UNINDEX, changes)
    _index(connection, user, rewritten)
    if changes:
        users.count_deletion(connection, user.id)


def remove(connection: Connection, user: str, rows: Collection[int]) -> set[int]:
    """Returns the conversations that they were in, which are refreshed."""
    touched = {row.conversation for row in for_ids(connection, _REMOVE, rows)}
    refresh(connection, touched)
    if touched:
        users.count_deletion(connection, user)
    return touched


def refresh(connection: Connection, rows: Collection[int]) -> None:
    """Work out what follows from their messages. A conversation that has none goes."""
    for_ids(connection, _DROP_EMPTY, rows)
    for_ids(connection, _REFRESH, rows)
    handoffs.rebuild(connection, rows)


def _index(connection: Connection, user: User, written: Iterable[tuple[int, str, str]]) -> None:
    terms = Terms(user)
    rows = [
        {
            "user_id": user.id,
            "message": message,
            "start": start,
            "end": end,
            "words": word_count(text[start:end]),
            "weight": weight,
            "due_at": UNDATED if weight else None,
            "terms": spelled,
        }
        for message, role, text in written
        for start, end, weight in cut(text, role)
        if (spelled := terms.joined(search_terms(text[start:end].replace(FORGOTTEN, " "))))
    ]
    insert_rows(connection, excerpts, rows)
