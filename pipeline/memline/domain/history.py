"""History as a caller sees it: conversations, their messages, and the excerpts that a search finds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from memline.domain.handoff import Handoff

Speaker = Literal["user", "assistant"]

FORGOTTEN = "[forgotten]"
"""Stands in a kept message where forgotten words were."""


@dataclass(frozen=True, slots=True)
class Bounds:
    """The part of history that is meant. Both times are inclusive."""

    project: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    conversations: frozenset[str] | None = None
    """Only these, unless it is None."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Excerpt:
    """Whole sentences of one message."""

    text: str
    conversation_id: str
    message_id: str
    """The id that the message came with, or else one that memline gave it."""
    role: Speaker
    name: str | None
    said_at: datetime
    project: str | None
    title: str | None
    score: float
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    superseded_by: str | None = None
    """If it states a superseded memory, the current one's id. The text then ends in a note that says so."""


@dataclass(frozen=True, slots=True, kw_only=True)
class KeptMessage:
    message_id: str
    role: Speaker
    name: str | None
    said_at: datetime
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class KeptConversation:
    conversation_id: str
    title: str | None
    project: str | None
    started_at: datetime
    ended_at: datetime
    message_count: int
    handoff: Handoff
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript(KeptConversation):
    """A conversation with its messages, or with a stretch of them."""

    messages: list[KeptMessage]
    earlier: int
    """How many messages come before these."""
    later: int
