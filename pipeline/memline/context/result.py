"""What `Memline.context` gives back."""

from dataclasses import dataclass, field
from enum import StrEnum


class Style(StrEnum):
    PLAIN = "plain"
    MARKED = "marked"


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """Text for one request. It is empty if nothing is relevant, nothing fits or memory was `skipped`."""

    system: str = ""
    """Goes at the end of the system prompt."""
    user_prefix: str = ""
    """Goes at the start of the user's message."""
    tokens: int = 0
    """An estimate for both that errs high. It is never above the budget."""
    memory_ids: list[str] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)
    """Ids for the lines that are not memories, such as entities. `exclude` takes these too."""
    static: str = ""
    """In the marked style, the start of `system` that never varies. A cache breakpoint can follow it."""
    markers: dict[str, str] = field(default_factory=dict)
    """In the marked style, each marker (`MEM_1a2b`) with its memory's id."""
    template: str | None = None
    skipped: str | None = None
    """Why the request has to go on without memory, if it has to."""
