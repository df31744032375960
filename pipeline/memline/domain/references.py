"""An entity and a document, as callers see them."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Entity:
    name: str
    description: str
    project: str | None = None


@dataclass(frozen=True, slots=True)
class Conclusion:
    number: int
    text: str
    passages: list[int]
    """The numbers of the passages that it rests on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    name: str
    project: str | None
    added_at: datetime
    summary: str
    conclusions: list[Conclusion]
    passages: dict[int, str]
    """Those that a conclusion rests on, by their place in the document."""
