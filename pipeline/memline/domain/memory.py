"""What memline gives back: memories, where they came from, and what happened to them."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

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


class Origin(StrEnum):
    """How a statement reached memline."""

    CONVERSATION = "conversation"
    REMEMBER = "remember"
    MODEL = "model"
    ASSISTANT = "assistant"
    EDIT = "edit"
    RESTORE = "restore"


@dataclass(frozen=True, slots=True)
class Source:
    """One time that a memory was said. The ids are None unless it was said in a conversation."""

    conversation_id: str | None
    message_id: str | None
    said_at: datetime
    quote: str
    origin: Origin = Origin.CONVERSATION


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

    @property
    def said_at(self) -> datetime:
        """When it was last said."""
        return self.sources[0].said_at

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
