"""Listing conversations, and reading their messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, RowMapping, bindparam, case, func, select

from memline.domain.handoff import Handoff
from memline.domain.history import Bounds, KeptConversation, KeptMessage, Transcript
from memline.errors import InvalidInputError, NotFoundError
from memline.store.expressions import for_ids, one_of
from memline.store.tables.history import conversations, messages
from memline.text.clock import EARLIEST_DATE

MESSAGE_ID = func.coalesce(messages.c.message_id, func.substr(messages.c.key, 1, 12)).label("message_id")
_SHORTEST_START = 4
_LISTED = [conversations.c[field.name] for field in fields(KeptConversation) if field.name in conversations.c]
_NAMED = select(conversations).filter_by(user_id=bindparam("user"), conversation_id=bindparam("conversation"))


def description(connection: Connection, user: str, conversation_id: str) -> Row[Any] | None:
    """A conversation's own row."""
    return connection.execute(_NAMED, {"user": user, "conversation": conversation_id}).first()


def periods(
    connection: Connection, user: str, conversation_ids: Iterable[str]
) -> dict[str, tuple[datetime, datetime]]:
    """When each began and ended."""
    query = select(*conversations.c["conversation_id", "started_at", "ended_at"]).filter_by(user_id=user)
    rows = for_ids(connection, query.where(one_of(conversations.c.conversation_id, "ids")), conversation_ids)
    return {row.conversation_id: (row.started_at, row.ended_at) for row in rows}


def size(connection: Connection, user: str | None) -> dict[str, int]:
    """Of one user's history, or of everyone's."""
    query = select(func.count(), func.coalesce(func.sum(conversations.c.message_count), 0))
    counts = connection.execute(query if user is None else query.where(conversations.c.user_id == user)).one()
    return {"conversations": counts[0], "messages": counts[1]}


def listed(
    connection: Connection, user: str, bounds: Bounds, *, limit: int | None = None, offset: int = 0
) -> list[KeptConversation]:
    """Those that were going on in the period, the last to end first."""
    query = select(*_LISTED).where(conversations.c.user_id == user)
    if bounds.project:
        query = query.where(conversations.c.project == bounds.project)
    if bounds.since:
        query = query.where(conversations.c.ended_at >= bounds.since)
    if bounds.until:
        query = query.where(conversations.c.started_at <= bounds.until)
    query = query.order_by(conversations.c.ended_at.desc(), conversations.c.id.desc())
    rows = connection.execute(query.limit(limit).offset(offset))
    return [KeptConversation(**_decoded(row)) for row in rows.mappings()]


def transcript(
    connection: Connection, user: str, conversation_id: str, around: str | None, *, before: int, after: int
) -> Transcript:
    """All of it or, with `around`, that message and so many on either side. An id's start will do for it."""
    name = conversations.c.conversation_id
    starting = select(conversations.c.id, *_LISTED).filter_by(user_id=user)
    starting = starting.where(func.substr(name, 1, len(conversation_id)) == conversation_id)
    rows = connection.execute(starting.order_by(func.length(name)).limit(2)).mappings().all()
    about = _decoded(rows[_meant([row["conversation_id"] for row in rows], conversation_id, "conversation")])
    own = messages.c.conversation == about.pop("id")
    query = select(MESSAGE_ID, *messages.c["role", "name", "said_at", "text"]).where(own)
    earlier = 0
    if around is not None:
        ids = connection.scalars(select(MESSAGE_ID).where(own).order_by(messages.c.position)).all()
        middle = _meant(ids, around, "message")
        earlier = max(middle - before, 0)
        query = query.offset(earlier).limit(min(middle + after + 1, len(ids)) - earlier)
    kept = [KeptMessage(**row) for row in connection.execute(query.order_by(messages.c.position)).mappings()]
    later = max(about["message_count"] - earlier - len(kept), 0)
    return Transcript(**about, messages=kept, earlier=earlier, later=later)


def _decoded(row: RowMapping) -> dict[str, Any]:
    return {**row, "handoff": Handoff(**row["handoff"] or {})}


def _meant(ids: Sequence[str], given: str, noun: str) -> int:
    if given in ids:
        return ids.index(given)
    starting = [n for n, each in enumerate(ids) if len(given) >= _SHORTEST_START and each.startswith(given)]
    if len(starting) > 1:
        raise InvalidInputError(f"the ids of several {noun}s begin like that; give more of it")
    if not starting:
        raise NotFoundError(
            f"history has no such {noun}; `memline search` and `memline conversations` give ids"
        )
    return starting[0]


def said_before(connection: Connection, cutoff: datetime) -> dict[str, list[int]]:
    """The ids of old messages, by user. One without a date counts from when its conversation was stored."""
    at = case((messages.c.said_at < EARLIEST_DATE, conversations.c.stored_at), else_=messages.c.said_at)
    old = select(messages.c.user_id, messages.c.id).join(conversations)
    found = defaultdict(list)
    for user, row in connection.execute(old.where(conversations.c.started_at < cutoff, at < cutoff)):
        found[user].append(row)
    return found
