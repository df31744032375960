"""Listing conversations for a reader."""

from dataclasses import replace

from memline.domain.history import Bounds, KeptConversation
from memline.recall.retracted import Retracted
from memline.store import Connection
from memline.store.history import reader


def listed_conversations(
    connection: Connection, user: str, bounds: Bounds, *, limit: int | None, offset: int
) -> list[KeptConversation]:
    retracted = Retracted.load(connection, user)
    listed = reader.listed(connection, user, bounds, limit=limit, offset=offset)
    return [replace(each, handoff=retracted.shown_of(each.handoff)) for each in listed]
