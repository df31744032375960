"""Finding the parts of history that forgetting must reach."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, select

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
    rows = connection.execute(query).all()
    tombstones.bury_digests(connection, user, [row.version for row in rows])
    writer.mark_partial(connection, writer.remove(connection, user, [row.id for row in rows]))
    return len(rows)


def suspects(
    connection: Connection, user: str, whole: Collection[str], excerpt_ids: Iterable[int]
) -> Iterator[tuple[str, list[Row[Any]]]]:
    """By conversation and in order: all messages of the `whole` ones, and those that hold the excerpts."""
    columns = messages.c["id", "conversation", "role", "text", "said_at", "fingerprint"]
    query = select(conversations.c.conversation_id, *columns).join(messages)
    query = query.where(conversations.c.user_id == user).order_by(
        messages.c.conversation, messages.c.position
    )
    for conversation_id in whole:
        named = query.where(conversations.c.conversation_id == conversation_id)
        yield conversation_id, list(connection.execute(named))
    holding = {
        message
        for chunk in in_chunks(excerpt_ids)
        for message in connection.scalars(select(excerpts.c.message).where(excerpts.c.id.in_(chunk)))
    }
    for chunk in in_chunks(sorted(holding)):
        rows = connection.execute(query.where(messages.c.id.in_(chunk))).all()
        grouped = groupby(rows, lambda row: row.conversation_id)
        yield from ((name, list(some)) for name, some in grouped if name not in whole)


def labels(connection: Connection, user: str) -> Iterator[tuple[int, str]]:
    """What is said about each of the user's conversations, with its row."""
    described = select(*conversations.c["id", "title", "activity", "account"]).filter_by(user_id=user)
    for row in connection.execute(described):
        yield from ((row.id, text) for text in (row.title, *handoffs.texts(row)) if text)
