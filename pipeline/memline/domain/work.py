"""What a ledger row carries from stage to stage. It is stored as JSON until the row is done."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum

from pydantic import BaseModel, ConfigDict

from memline.domain.extraction import Candidate, Passage
from memline.domain.handoff import Account
from memline.domain.memory import Origin
from memline.domain.verdicts import Verdict


class Stage(StrEnum):
    EXTRACT = "extract"
    EMBED = "embed"
    DEDUPE = "dedupe"
    CONFLICTS = "conflicts"
    WRITE = "write"


class State(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


class Priority(IntEnum):
    LIVE = 0
    BACKFILL = 1


class _Stored(BaseModel):
    # The parser's cache of short strings cannot be emptied, so it would keep forgotten sentences.
    model_config = ConfigDict(
        ser_json_bytes="base64", val_json_bytes="base64", defer_build=True, cache_strings="keys"
    )


class MessageKey(_Stored):
    fingerprint: str
    message_id: str | None = None


class Draft(_Stored):
    """A candidate whose quote was found at `start` in its message."""

    candidate: Candidate
    message: MessageKey
    said_at: datetime
    start: int = 0
    vector: bytes | None = None
    digest: str = ""
    retracts: bool = False
    """The user asks that what the candidate says be forgotten."""

    @property
    def end(self) -> int:
        return self.start + len(self.candidate.quote)


class Nomination(_Stored):
    """Two wordings to compare, named by digest so that the ledger holds no copy of a stored memory."""

    earlier: str
    later: str
    verdict: Verdict | None = None
    introduction: str | None = None
    """The wording that shows one's name and the other's role to be the same person."""


class Work(_Stored):
    passage: Passage | None = None
    messages: dict[int, MessageKey] = {}
    """The passage's new turns and answers, by position."""
    again: bool = False
    """These messages were read before, and what that reading made is to be replaced."""
    edited: list[str] = []
    """The fingerprints that these messages had before they were edited."""
    account: Account | None = None
    drafts: list[Draft] = []
    embedding_model: str | None = None
    nominations: list[Nomination] = []
    seen_changes: int = 0
    """The user's change counter when dedupe looked."""

    @property
    def unjudged(self) -> list[Nomination]:
        return [each for each in self.nominations if each.verdict is None]


@dataclass(slots=True)
class Outcome:
    added: int = 0
    merged: int = 0
    superseded: int = 0
    dropped: int = 0
    """Candidates that had no true quote, or had been forgotten."""


@dataclass(slots=True, kw_only=True)
class WorkItem:
    """A claimed ledger row. A stage changes `work` and `outcome`, and moves `stage` on (None: done)."""

    id: int
    user: str
    conversation_id: str | None
    project: str | None
    origin: Origin
    run_id: str | None
    stage: Stage | None
    attempts: int
    lease: str
    work: Work
    backend: str | None = None
    outcome: Outcome = field(default_factory=Outcome)
    memory_id: str | None = None
    """The memory that its last draft ended in, which is what `remember` answers with."""

    def scope_of(self, draft: Draft) -> str | None:
        return None if draft.candidate.user_wide else self.project

    def origin_of(self, draft: Draft) -> Origin:
        if draft.retracts:
            return Origin.RETRACTION
        return Origin.ASSISTANT if draft.candidate.finding else self.origin
