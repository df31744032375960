"""What a judge is given, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

from memline.domain.memory import MemoryType


@dataclass(frozen=True, slots=True)
class JudgedStatement:
    content: str
    type: MemoryType
    said_at: datetime
    person: str | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Pair:
    """Two statements in the order they were said, whichever arrived first."""

    earlier: JudgedStatement
    later: JudgedStatement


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
