"""A memory's past, dated by when things were said and not by when they were imported."""

from dataclasses import dataclass
from datetime import datetime

from memline import Change, Memory, Status

_ACTORS = {"person": "by you", "maintain": "by routine upkeep"}
_ACTIONS = {
    "added": "First said",
    "superseded": "Replaced by",
    "replaced": "Took the place of",
    "revived": "Current again",
    "retracted": "Taken back",
    "refined": "Shown through one that says more",
}


@dataclass(frozen=True, slots=True)
class Reign:
    """When a memory was the current one. It has no `end` if it still is, or if that is not known."""

    memory: Memory
    start: datetime
    end: datetime | None


@dataclass(frozen=True, slots=True)
class Entry:
    words: str
    at: datetime
    noted: bool
    """`at` is when memline learned of it, which can be long after it was said."""
    actor: str | None
    change: Change
    other: Memory | None


def reigns(lineage: list[Memory]) -> list[Reign]:
    """The latest first."""
    found = []
    for memory in lineage:
        takeovers = [
            each.superseded_at for each in lineage if each.superseded_by == memory.id and each.superseded_at
        ]
        found.append(Reign(memory, max(takeovers, default=memory.sources[-1].said_at), memory.superseded_at))
    return sorted(found, key=lambda each: (each.memory.status is Status.ACTIVE, each.start), reverse=True)


def entries(memory: Memory, history: list[Change], lineage: list[Memory]) -> list[Entry]:
    """The latest first. Repeats are left out, because the quotes show them."""
    others = {each.id: each for each in lineage}
    latest = {(change.action, change.other_id): change for change in history}
    found = []
    for change in reversed(history):
        if change.action == "repeated":
            continue
        other = others.get(change.other_id or "")
        said_at = (
            _said_at(memory, change, other) if latest[change.action, change.other_id] is change else None
        )
        words = _ACTIONS.get(change.action, change.action.capitalize())
        if other is None and change.action in ("superseded", "replaced"):
            words += " a memory that is gone"
        actor = _ACTORS.get(change.actor)
        found.append(Entry(words, said_at or change.at, not (said_at or actor), actor, change, other))
    return found


def _said_at(memory: Memory, change: Change, other: Memory | None) -> datetime | None:
    match change.action:
        case "added":
            return memory.sources[-1].said_at
        case "superseded" | "retracted" if change.action == memory.status:
            return memory.superseded_at
        case "replaced" if other and other.superseded_by == memory.id:
            return other.superseded_at
    return None
