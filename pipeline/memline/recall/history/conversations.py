"""Conversations for a reader, without what the user has taken back."""

from dataclasses import replace
from typing import TypeVar

from memline.domain.history import Bounds, KeptConversation, Transcript
from memline.recall.retracted import Retracted
from memline.store import Connection
from memline.store.history import reader

Kept = TypeVar("Kept", bound=KeptConversation)


def listed_conversations(
    connection: Connection, user: str, bounds: Bounds, *, limit: int | None, offset: int
) -> list[KeptConversation]:
    retracted = Retracted.load(connection, user)
    listed = reader.listed(connection, user, bounds, limit=limit, offset=offset)
    return [_described(each, retracted) for each in listed]


def read_conversation(
    connection: Connection, user: str, name: str, around: str | None, *, before: int, after: int
) -> Transcript:
    retracted = Retracted.load(connection, user)
    kept = reader.transcript(connection, user, name, around, before=before, after=after)
    messages = [replace(each, text=retracted.without(each.text, each.said_at)) for each in kept.messages]
    return replace(_described(kept, retracted), messages=messages)


def _described(kept: Kept, retracted: Retracted) -> Kept:
    period = kept.started_at, kept.ended_at
    title = None if retracted.hides_label(kept.title or "", *period) else kept.title
    return replace(kept, title=title, handoff=retracted.shown_of(kept.handoff, *period))
