"""Each conversation's hand-off. It follows from the kept messages, so what leaves them leaves it too."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, bindparam, select

from memline.domain.handoff import Account, Handoff, handoff_of
from memline.store.tables.derived import derived
from memline.store.tables.history import conversations, messages
from memline.store.tables.memories import memories, sources, wordings

# The messages at either end of a conversation that are read for it.
_OPENING = 24
_CLOSING = 100
_MESSAGES = select(*messages.c["position", "role", "text", "said_at"]).filter_by(
    conversation=bindparam("row")
)
_FIRST = _MESSAGES.order_by(messages.c.position).limit(_OPENING)
_LAST = _MESSAGES.order_by(messages.c.position.desc()).limit(_CLOSING)
_PARTS = select(*conversations.c["title", "activity", "account"]).filter_by(id=bindparam("row"))
_ACCOUNT = (
    select(*conversations.c["id", "account"])
    .filter_by(user_id=bindparam("user"), conversation_id=bindparam("conversation"))
    .where(~conversations.c.partial)
)
_UPDATE = conversations.update().filter_by(id=bindparam("row"))


class Left(NamedTuple):
    """A hand-off, with the conversation that left it and when."""

    conversation_id: str
    began: datetime
    at: datetime
    handoff: Handoff


def rebuild(connection: Connection, rows: Iterable[int]) -> None:
    for row in rows:
        named = {"row": row}
        if not (said := list(reversed(connection.execute(_LAST, named).all()))):
            continue
        if len(said) == _CLOSING:
            said[:0] = [
                each for each in connection.execute(_FIRST, named) if each.position < said[0].position
            ]
        title, activity, account = connection.execute(_PARTS, named).one()
        handoff = handoff_of(said, title, Handoff(**activity or {}), _account(account))
        connection.execute(_UPDATE, named | {"handoff": asdict(handoff)})


def tell(connection: Connection, user: str, conversation_id: str, account: Account) -> None:
    """Add a language model's account, unless history lacks the conversation or some of it is withheld."""
    if stored := connection.execute(_ACCOUNT, {"user": user, "conversation": conversation_id}).first():
        earlier = _account(stored.account)
        joined = _accounts().dump_python(earlier.joined(account) if earlier else account, mode="json")
        connection.execute(_UPDATE, {"row": stored.id, "account": joined})
        rebuild(connection, [stored.id])


def texts(row: Row[Any]) -> list[str]:
    """What a conversation's row holds beyond its messages and title."""
    account = _account(row.account)
    return Handoff(**row.activity or {}).texts + (account.texts if account else [])


def latest(connection: Connection, user: str, project: str | None, limit: int) -> list[Left]:
    """Those of exactly this project that a person took part in, latest first."""
    query = select(*conversations.c["conversation_id", "started_at", "ended_at", "handoff"]).filter_by(
        user_id=user, project=project
    )
    query = query.where(conversations.c.handoff.is_not(None), conversations.c.scripted.is_not(True))
    query = query.order_by(conversations.c.ended_at.desc(), conversations.c.id.desc()).limit(limit)
    found = [Left(name, began, at, Handoff(**body)) for name, began, at, body in connection.execute(query)]
    found += _anchors(connection, user, project, limit)
    return sorted(found, key=lambda each: each.at, reverse=True)[:limit]


def remembered(connection: Connection, user: str, conversation_id: str) -> list[tuple[str, str]]:
    """The user's words in a conversation that became memories, each with that memory's status."""
    query = (
        select(sources.c.quote, memories.c.status)
        .select_from(conversations.join(messages))
        .join(sources, sources.c.fingerprint == messages.c.fingerprint)
        .join(wordings, wordings.c.id == sources.c.wording_id)
        .join(memories, memories.c.id == wordings.c.memory_id)
        .where(conversations.c.user_id == user, conversations.c.conversation_id == conversation_id)
    )
    return [(quote, status) for quote, status in connection.execute(query)]


def _anchors(connection: Connection, user: str, project: str | None, limit: int) -> list[Left]:
    """What conversations left before there was history. Importing one again replaces it."""
    kept = select(conversations.c.id).filter_by(user_id=user, conversation_id=derived.c.key).exists()
    query = select(*derived.c["key", "at", "body"]).filter_by(
        user_id=user, kind="anchor", scope=project or ""
    )
    query = query.where(derived.c.body.is_not(None), ~kept).order_by(derived.c.at.desc()).limit(limit)
    return [
        Left(key, at, at, Handoff(asked=body["goal"], open=body["follow_ups"]))
        for key, at, body in connection.execute(query)
    ]


def _account(stored: object) -> Account | None:
    return _accounts().validate_python(stored) if stored else None


@cache
def _accounts() -> TypeAdapter[Account]:
    return TypeAdapter(Account)
