"""What memline gives back: memories, where they came from, and what happened to them."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

MAX_MEMORY_WORDS = 60


class MemoryType(StrEnum):
    FACT = "fact"
    PREFERENCE = "preference"
    DECISION = "decision"
    TEMPORARY = "temporary"


class Status(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    ARCHIVED = "archived"
    REFINED = "refined"
    """It is true, and is shown through a memory that says more, for as long as that one holds."""
    RETRACTED = "retracted"
    """The user asked that it be forgotten, or said that it no longer holds."""
    REQUEST = "request"
    """No memory, but a request to forget one. It is listed only when asked for by this status."""


class Origin(StrEnum):
    """How a statement reached memline."""

    CONVERSATION = "conversation"
    REMEMBER = "remember"
    MODEL = "model"
    ASSISTANT = "assistant"
    EDIT = "edit"
    RESTORE = "restore"
    RETRACTION = "retraction"


@dataclass(frozen=True, slots=True)
class Source:
    """One time that a memory was said. The ids are None unless it was said in a conversation."""

    conversation_id: str | None
    message_id: str | None
    said_at: datetime
    quote: str
    origin: Origin = Origin.CONVERSATION
    general: bool = False
    """It says less than the memory does, so it does not count as saying it."""
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    """What the application attached to the conversation."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One statement worth keeping. `sources` is newest first and never empty."""

    id: str
    type: MemoryType
    content: str
    tags: list[str]
    confidence: float
    reason: str | None
    pinned: bool
    project: str | None
    status: Status
    superseded_by: str | None
    sources: list[Source]
    superseded_at: datetime | None = None
    """When its successor was first said after it, or when it was retracted."""
    refined_by: str | None = None
    version: str = field(default="", compare=False)
    """It changes when the memory is changed or said again. `if_unchanged` takes it."""

    @property
    def said_at(self) -> datetime:
        """When it was last said."""
        return next(source.said_at for source in self.sources if not source.general)

    @property
    def is_finding(self) -> bool:
        """Only the assistant has said it."""
        return all(source.origin is Origin.ASSISTANT for source in self.sources)


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory. `explanation` holds the parts of its score."""

    memory: Memory
    score: float
    explanation: dict[str, float] = field(default_factory=dict)


class ReviewReason(StrEnum):
    """Why a person is asked, most pressing first."""

    RETRACTED = "retracted"
    UNSURE_PAIR = "unsure_pair"
    LOW_CONFIDENCE = "low_confidence"
    STALE = "stale"


@dataclass(frozen=True, slots=True)
class ReviewItem:
    """An entry on the review list. In a pair, `memory` is the newer and `other` the older."""

    memory: Memory
    reason: ReviewReason
    other: Memory | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """An entry in a memory's history: what happened, when, by which stage or person, and why."""

    at: datetime
    action: str
    actor: str
    detail: str | None
    other_id: str | None
    wording: str | None = None
    """The wording that this change brought in."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LoggedChange(Change):
    """A change to any of a user's memories. A later one has a higher `number`."""

    number: int
    memory_id: str
    wording_id: str | None
    """After a merge, `unmerge` takes it to undo that merge alone."""
