"""Finding the parts of history that forgetting must reach."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, select

from memline.store.database import in_chunks
from memline.store.erasure import tombstones
from memline.store.erasure.owned_rows import Reach
from memline.store.history import handoffs, writer
from memline.store.tables.history import conversations, excerpts, messages


def clear(connection: Connection, user: str, reach: Reach) -> int:
    """Delete the messages within reach, so that they are never kept again. Returns how many."""
    query = (
        select(messages.c.id, messages.c.version).join(conversations).where(conversations.c.user_id == user)
    )
    if reach.conversation_id:
        query = query.where(conversations.c.conversation_id == reach.conversation_id)
    if reach.project:
        query = query.where(messages.c.project == reach.project)
    return _delete(connection, user, connection.execute(query).all())


def clear_turns(connection: Connection, user: str, conversation_id: str, asked: Collection[str]) -> int:
    """Delete the user's messages with these fingerprints, and the replies to them."""
    doomed, inside = [], False
    for row in _in_order(connection, user, conversation_id):
        inside = row.fingerprint in asked if row.role == "user" else inside
        doomed += [row] * inside
    return _delete(connection, user, doomed)


def fingerprints(connection: Connection, user: str, conversation_id: str) -> list[str]:
    """Of the user's messages in a conversation, in order."""
    return [row.fingerprint for row in _in_order(connection, user, conversation_id) if row.fingerprint]


def suspects(
    connection: Connection, user: str, whole: Collection[str], message_rows: Iterable[int]
) -> Iterator[tuple[str, list[Row[Any]]]]:
    """By conversation and in order: all messages of the `whole` ones, and the others that are named."""
    columns = messages.c["id", "conversation", "role", "text", "said_at", "fingerprint"]
    query = select(conversations.c.conversation_id, *columns).join(messages)
    query = query.where(conversations.c.user_id == user).order_by(
        messages.c.conversation, messages.c.position
    )
    for conversation_id in whole:
        named = query.where(conversations.c.conversation_id == conversation_id)
        yield conversation_id, list(connection.execute(named))
    for chunk in in_chunks(sorted(message_rows)):
        rows = connection.execute(query.where(messages.c.id.in_(chunk))).all()
        grouped = groupby(rows, lambda row: row.conversation_id)
        yield from ((name, list(some)) for name, some in grouped if name not in whole)


def excerpt_texts(
    connection: Connection, user: str, ids: Iterable[int], *, replies_since: datetime | None = None
) -> Iterator[Row[Any]]:
    text = func.substr(messages.c.text, excerpts.c.start + 1, excerpts.c.end - excerpts.c.start).label("text")
    query = select(excerpts.c.message, text, *messages.c["user_id", "role", "said_at", "fingerprint"])
    query = query.join_from(excerpts, messages)
    if replies_since:
        query = query.where(messages.c.role == "assistant", messages.c.said_at >= replies_since)
    for chunk in in_chunks(sorted(ids)):
        rows = connection.execute(query.where(excerpts.c.id.in_(chunk))).all()
        yield from (row for row in rows if row.user_id == user)


def labels(connection: Connection, user: str) -> Iterator[tuple[int, str]]:
    """What is said about each of the user's conversations, with its row."""
    described = select(*conversations.c["id", "title", "activity", "account"]).filter_by(user_id=user)
    for row in connection.execute(described):
        yield from ((row.id, text) for text in (row.title, *handoffs.texts(row)) if text)


def _in_order(connection: Connection, user: str, conversation_id: str) -> Sequence[Row[Any]]:
    query = select(*messages.c["id", "version", "role", "fingerprint"]).join(conversations)
    named = query.where(conversations.c.user_id == user, conversations.c.conversation_id == conversation_id)
    return connection.execute(named.order_by(messages.c.position)).all()


def _delete(connection: Connection, user: str, rows: Sequence[Any]) -> int:
    tombstones.bury_digests(connection, user, [row.version for row in rows])
    writer.mark_partial(connection, writer.remove(connection, user, [row.id for row in rows]))
    return len(rows)
