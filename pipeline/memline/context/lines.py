"""One line of a block, before it is known whether it fits."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from hashlib import blake2b

from memline.domain.memory import Memory


class Section(Enum):
    """In the order that they are shown. The last two stand in the user's message."""

    PROFILE = auto()
    PREFERENCE = auto()
    DECISION = auto()
    FACT = auto()
    TEMPORARY = auto()
    FINDING = auto()
    SUMMARY = auto()
    HANDOFF = auto()
    EARLIER = auto()
    QUOTATION = auto()
    DOCUMENT = auto()
    PINNED = auto()
    PINNED_AGAIN = auto()
    ENTITY = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    """Its strings are stored text as it is. The layout makes them inert."""

    section: Section
    text: str
    queue: str
    """Once a line is left out for lack of room, so are the later lines of its queue."""
    title: str = ""
    """Completes the section's heading."""
    label: str | None = None
    name: str = ""
    memory_id: str | None = None
    said_at: datetime | None = None
    reason: str | None = None
    project: str | None = None
    stands_for: frozenset[str] = frozenset()
    """Memories that need no line of their own after this one."""

    @property
    def id(self) -> str:
        """Its memory's, or else one that changes with its text."""
        if self.memory_id:
            return self.memory_id
        digest = blake2b(repr((self.title, self.name, self.text)).encode(), digest_size=6).hexdigest()
        return f"{self.section.name.lower()}-{digest}"


def label_of(memory: Memory) -> str | None:
    """For a section whose heading does not say whose words it holds."""
    return "finding" if memory.is_finding else None


def memory_line(memory: Memory, queue: str, *, within: str | None) -> Line:
    """Its project is shown unless the reader is `within` it."""
    section = Section.FINDING if memory.is_finding else Section[memory.type.name]
    return Line(
        section=Section.PINNED if memory.pinned else section,
        label=label_of(memory) if memory.pinned else None,
        text=memory.content,
        queue=queue,
        memory_id=memory.id,
        said_at=memory.said_at,
        reason=memory.reason,
        project=None if memory.project == within else memory.project,
    )
