"""Projects, and the marks by which a store recognises them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class MarkKind(StrEnum):
    NAME = "name"
    """A path that it was seen at, or a name that it had."""
    FOLDER = "folder"
    REPOSITORY = "repository"
    """A folder that is a repository's root, and so holds its subfolders."""
    CHECKOUT = "checkout"
    REMOTE = "remote"


@dataclass(frozen=True, slots=True)
class ProjectMark:
    digest: str
    kind: MarkKind
    project: str
    place: str
    """The name itself, or the path that the mark was last seen at."""


@dataclass(frozen=True, slots=True)
class ProjectSummary:
    name: str
    memories: int
    """How many are active."""
    last_said_at: datetime | None
    also_known_as: list[str]
    """Other folders, and former names, that lead to it."""
