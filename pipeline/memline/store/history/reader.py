"""Listing conversations, and reading their messages."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select

from memline.domain.history import KeptConversation, KeptMessage, Transcript
from memline.errors import NotFoundError
from memline.store.tables.history import conversations, messages

MESSAGE_ID = func.coalesce(messages.c.message_id, func.substr(messages.c.key, 1, 12)).label("message_id")
_LISTED = [conversations.c[field.name] for field in fields(KeptConversation)]


def description(connection: Connection, user: str, conversation_id: str) -> Row[Any] | None:
    """A conversation's own row."""
    named = select(conversations).filter_by(user_id=user, conversation_id=conversation_id)
    return connection.execute(named).first()


def listed(
    connection: Connection,
    user: str,
    *,
    project: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[KeptConversation]:
    """Those that were going on in the period, the last to end first."""
    query = select(*_LISTED).where(conversations.c.user_id == user)
    if project:
        query = query.where(conversations.c.project == project)
    if since:
        query = query.where(conversations.c.ended_at >= since)
    if until:
        query = query.where(conversations.c.started_at <= until)
    query = query.order_by(conversations.c.ended_at.desc(), conversations.c.id.desc())
    return [
        KeptConversation(**row) for row in connection.execute(query.limit(limit).offset(offset)).mappings()
    ]


def transcript(
    connection: Connection, user: str, conversation_id: str, *, around: str | None, before: int, after: int
) -> Transcript:
    """All of it or, with `around`, that message and so many on either side."""
    named = select(conversations.c.id, *_LISTED).filter_by(user_id=user, conversation_id=conversation_id)
    if (found := connection.execute(named).mappings().first()) is None:
        raise NotFoundError("history has no such conversation; `memline conversations` lists them")
    about = dict(found)
    own = messages.c.conversation == about.pop("id")
    query = select(MESSAGE_ID, *messages.c["role", "name", "said_at", "text"]).where(own)
    earlier = 0
    if around is not None:
        ids = list(connection.scalars(select(MESSAGE_ID).where(own).order_by(messages.c.position)))
        if around not in ids:
            raise NotFoundError("that conversation has no such message; a search gives each excerpt's")
        middle = ids.index(around)
        earlier = max(middle - before, 0)
        query = query.offset(earlier).limit(min(middle + after + 1, len(ids)) - earlier)
    kept = [KeptMessage(**row) for row in connection.execute(query.order_by(messages.c.position)).mappings()]
    later = max(about["message_count"] - earlier - len(kept), 0)
    return Transcript(**about, messages=kept, earlier=earlier, later=later)
