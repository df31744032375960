"""What a back end is given and what it answers. `claude` and `local` both fit these protocols.

A back end reports trouble with UnavailableError, TransientError or PermanentError. It never
turns trouble into an empty answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal, Protocol

from memline.memory import MemoryType


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """A message, redacted and without long pastes. Only a user's message can be `new`."""

    position: int
    role: Literal["user", "assistant"]
    text: str
    at: datetime
    """With the speaker's offset. `clock.is_undated` tells a time that is not known."""
    name: str | None = None
    new: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """A bounded run of turns. Memories come from the new ones; the others are context."""

    turns: tuple[Turn, ...]
    title: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A statement that may become a memory."""

    type: MemoryType
    content: str
    confidence: float
    position: int
    """The turn that it came from."""
    quote: str
    """The user's own words, exactly as they stand in that turn."""
    tags: tuple[str, ...] = ()
    subject: str | None = None
    """What it is about, such as `employer`. Equal subjects are nominated for the judge."""
    person: str | None = None
    """Whom it is about, if not the user. Statements about different people are never compared."""
    user_wide: bool = False
    """It is about the person, so it holds outside the project it was said in."""
    reason: str | None = None
    cues: str | None = None
    """Further words that it should be found by, such as those of the question it answers."""


@dataclass(frozen=True, slots=True)
class Anchor:
    """Where a conversation was heading. Its confirmed facts are its memories."""

    goal: str
    follow_ups: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Extraction:
    candidates: tuple[Candidate, ...] = ()
    anchor: Anchor | None = None


@dataclass(frozen=True, slots=True)
class Statement:
    content: str
    type: MemoryType
    said_at: datetime
    person: str | None = None


@dataclass(frozen=True, slots=True)
class Pair:
    """Two statements in the order they were said, whichever arrived first."""

    earlier: Statement
    later: Statement


class Relation(StrEnum):
    REPEATS = "repeats"
    REFINES = "refines"
    REPLACES = "replaces"
    COEXISTS = "coexists"


@dataclass(frozen=True, slots=True)
class Verdict:
    relation: Relation
    reason: str
    specific: Literal["earlier", "later"] = "later"
    """With `refines`: the statement that says more."""
    unsure: bool = False
    """With `coexists`: one may replace the other, so the newer ranks first and a person is asked."""


class Extractor(Protocol):
    def extract(self, passages: Sequence[Passage]) -> list[Extraction]:
        """One extraction for each passage, in order."""


class Judge(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """One verdict for each pair, in order."""


class Summariser(Protocol):
    def summarise(self, topic: str, statements: Sequence[str], max_words: int) -> str:
        """A summary in the statements' language. They come most important first."""

    def conclude(self, passages: Sequence[str], limit: int) -> list[tuple[str, list[int]]]:
        """A document's main conclusions in order, each with the indexes of the passages behind it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Backend:
    name: str
    extractor: Extractor
    judge: Judge
    summariser: Summariser
    remote: bool = False
    """Calls go to a paid service: they carry one event each and run side by side."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """One call to the model service. `cost` is in US dollars."""

    model: str
    purpose: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cost: float
    seconds: float


class Meter(Protocol):
    """Keeps the account of what a remote back end spends."""

    def reserve(self, cost: float) -> int:
        """Set aside the most that a call can cost, or raise UnavailableError at a spend cap."""

    def settle(self, reservation: int, usage: Usage | None, /) -> None:
        """Replace a reservation with what was used. None means that nothing was charged."""
