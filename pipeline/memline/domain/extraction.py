"""What an extractor is given, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from memline.domain.handoff import Handoff
from memline.domain.memory import MemoryType
from memline.text import fiction
from memline.text.paste_marks import pasted_spans
from memline.text.replies import says_nothing
from memline.text.words import Span, blank


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A message, redacted and without long pastes. Only a user's message can be `new`."""

    position: int
    role: Literal["user", "assistant"]
    text: str
    at: datetime
    """With the speaker's offset. `clock.is_undated` tells a time that is not known."""
    name: str | None = None
    new: bool = False
    answer: bool = False
    """It is the assistant's closing reply to a message, and has not been read before."""
    echoes: tuple[Span, ...] = ()
    """The parts of an answer that repeat what memline showed the assistant."""
    pretending: int = 0
    """How many turns, from this one on, a role-play or supposition of an earlier turn covers."""
    standing: bool = False
    """The person wrote all of it to hold in every conversation, its headings and roles included."""

    @cached_property
    def pasted(self) -> list[Span]:
        """No memory may come from these parts."""
        return pasted_spans(self.text, own_document=self.standing) if self.role == "user" else []

    @cached_property
    def typed(self) -> str:
        """The text with its pasted parts blanked."""
        return blank(self.text, self.pasted)

    @cached_property
    def imagined(self) -> list[Span]:
        """The parts that seem to be make-believe."""
        return [] if self.standing else fiction.follow(self.typed, self.pretending)[0]


@dataclass(frozen=True, slots=True)
class Passage:
    """A bounded run of turns. Memories come from the new ones, and findings from answers."""

    turns: tuple[Turn, ...]
    title: str | None = None
    project: str | None = None

    @property
    def unread(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.new or turn.answer]

    @property
    def sources(self) -> list[Turn]:
        """The new turns that a memory may come from: not a paste alone, and not a bare `ok` or `thanks`."""
        return [
            turn
            for before, turn in zip((None, *self.turns), self.turns, strict=False)
            if turn.new and not says_nothing(turn.typed, before.text if before else "")
        ]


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
    finding: bool = False
    """The assistant found it out, and `quote` is the assistant's words."""


@dataclass(frozen=True, slots=True)
class Extraction:
    candidates: tuple[Candidate, ...] = ()
    handoff: Handoff | None = None
    """From a language model: what the passage asked, how it ended and what it left open."""
