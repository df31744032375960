"""Finding the parts of history that forgetting must reach."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, Text, cast, func, select

from memline.store import users
from memline.store.database import in_chunks
from memline.store.erasure import tombstones
from memline.store.erasure.owned_rows import Reach
from memline.store.expressions import one_of
from memline.store.history import handoffs, writer
from memline.store.tables.history import conversations, excerpts, messages

_ESCAPE = "\\u"


def clear(connection: Connection, user: str, reach: Reach) -> int:
    """Delete the messages within reach, so that they are never kept again. Returns how many."""
    query = (
        select(messages.c.id, messages.c.version).join(conversations).where(conversations.c.user_id == user)
    )
    if reach.conversation_id:
        query = query.where(conversations.c.conversation_id == reach.conversation_id)
    if reach.project:
        query = query.where(messages.c.project == reach.project)
    rows = connection.execute(query.add_columns(conversations.c.conversation_id)).all()
    if reach != Reach():
        tombstones.bury_labels(connection, users.get(connection, user), {row.conversation_id for row in rows})
    return _delete(connection, user, rows)


def clear_turns(connection: Connection, user: str, conversation_id: str, asked: Collection[str]) -> int:
    """Delete the user's messages with these fingerprints, and the replies to them."""
    doomed, inside = [], False
    for row in messages_of(connection, user, conversation_id):
        inside = row.fingerprint in asked if row.role == "user" else inside
        doomed += [row] * inside
    return _delete(connection, user, doomed)


def fingerprints(connection: Connection, user: str, conversation_id: str) -> list[str]:
    """Of the user's messages in a conversation, in order."""
    return [row.fingerprint for row in messages_of(connection, user, conversation_id) if row.fingerprint]


def messages_of(connection: Connection, user: str, conversation_id: str) -> Sequence[Row[Any]]:
    """In order."""
    named = select(conversations.c.id).filter_by(user_id=user, conversation_id=conversation_id)
    query = select(messages).where(messages.c.conversation == named.scalar_subquery())
    return connection.execute(query.order_by(messages.c.position)).all()


def excerpt_texts(
    connection: Connection, user: str, ids: Iterable[int], *, replies_since: datetime | None = None
) -> Iterator[Row[Any]]:
    text = func.substr(messages.c.text, excerpts.c.start + 1, excerpts.c.end - excerpts.c.start).label("text")
    query = select(
        conversations.c.conversation_id, text, *messages.c["user_id", "role", "said_at", "fingerprint"]
    )
    query = query.select_from(excerpts.join(messages).join(conversations))
    if replies_since:
        query = query.where(messages.c.role == "assistant", messages.c.said_at >= replies_since)
    query = query.where(one_of(excerpts.c.id, "ids"))
    for chunk in in_chunks(sorted(ids)):
        rows = connection.execute(query, {"ids": chunk}).all()
        yield from (row for row in rows if row.user_id == user)


def labels(connection: Connection, user: str, passes: Callable[[str], bool]) -> Iterator[tuple[int, str]]:
    """What is said about each of the user's conversations, with its row, if it `passes`.

    Most conversations are ruled out by their unparsed JSON, so `passes` must go by letters alone.
    """
    parts = conversations.c["title", "activity", "account"]
    unparsed = select(conversations.c.id, *(cast(each, Text) for each in parts)).filter_by(user_id=user)
    likely = [
        row
        for row, *texts in connection.execute(unparsed).all()
        if _ESCAPE in (whole := " ".join(filter(None, texts))) or passes(whole)
    ]
    described = select(conversations.c.id, *parts).where(one_of(conversations.c.id, "ids"))
    for row in connection.execute(described, {"ids": likely}).all():
        yield from ((row.id, text) for text in (row.title, *handoffs.texts(row)) if text and passes(text))


def _delete(connection: Connection, user: str, rows: Sequence[Any]) -> int:
    tombstones.bury_digests(connection, user, [row.version for row in rows])
    writer.mark_partial(connection, writer.remove(connection, user, [row.id for row in rows]))
    return len(rows)
