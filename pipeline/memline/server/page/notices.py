"""What an action did, what else it changed, and how to undo it.

An address names a notice and cannot write one. The words are read from the store as it is now.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from memline import LoggedChange, Memory, Status
from memline.client.arguments import MAX_HITS
from memline.server.page.addresses import ActionResult
from memline.server.page.visitor import Guest
from memline.text.numbers import counted

_WORDS = {
    "reworded": "Saved. The earlier wording stays in its history.",
    "changed": "Saved.",
    "revived": "Saved, and it is current again.",
    "unchanged": "Nothing was changed.",
    "pinned": "Pinned {memories}.",
    "unpinned": "Unpinned {memories}.",
    "moved": "Moved {memories}.",
    "profiled": "Added to the profile, so it comes with every request.",
    "unprofiled": "Taken out of the profile. It is still recalled when it is relevant.",
    "promoted": "It is now a decision, and will not expire.",
    "restored": "Restored. It is current again.",
    "confirmed": "Kept as true.",
    "merged": "The two are now one memory.",
    "parted": "They are separate memories again.",
    "replaces": "Settled. This one holds.",
    "coexists": "Settled. Both are kept as true.",
    "forgotten": "Forgot {erased} for good{messages}.",
    "said-elsewhere": "Forgotten for good. This is still remembered, and says the same:",
    "conversation-forgotten": "Forgot the conversation for good{learned}.",
    "retried": "Queued {events} again. What fails again comes back to the list.",
    "dismissed": "Dismissed {events}.",
}
_PROBLEMS = {
    "stale": "Nothing was done, because things have changed since you opened that page. Please look again.",
    "gone": "Nothing was done, because part of what that page showed is no longer here.",
    "none-chosen": "Nothing was done. Tick the memories first.",
}


@dataclass(frozen=True, slots=True)
class Undo:
    label: str
    path: str
    fields: dict[str, str | list[str]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Effect:
    words: str
    text: str
    memory_id: str
    undo: Undo | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    words: str
    is_problem: bool = False
    moved: bool = False
    memories: list[Memory] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    undo: Undo | None = None


def notice(visitor: Guest, outcome: ActionResult | None) -> Notice | None:
    if outcome is None:
        return None
    if outcome.done in _PROBLEMS:
        return Notice(_PROBLEMS[outcome.done], is_problem=True)
    return _Aftermath(visitor, outcome).notice() if outcome.done in _WORDS else None


class _Aftermath:
    def __init__(self, visitor: Guest, outcome: ActionResult) -> None:
        self._visitor, self._outcome = visitor, outcome
        self._get = cache(visitor.find)
        named = () if outcome.done == "forgotten" else map(self._get, outcome.ids)
        self._memories = {each.id: each for each in named if each}
        logged = (
            visitor.memline.changes(user=visitor.user, after=outcome.since, limit=MAX_HITS)
            if self._memories
            else []
        )
        # Workers may have been changing other memories at the same time.
        self._changes = [
            each
            for each in reversed(logged)
            if each.number <= outcome.until
            if each.actor == "person" or {each.memory_id, each.other_id} & self._memories.keys()
        ]
        self._changed_since = any(
            each.number > outcome.until and each.memory_id in self._memories for each in logged
        )

    def notice(self) -> Notice:
        outcome, memories = self._outcome, list(self._memories.values())
        words = _WORDS[outcome.done].format(
            memories=counted(len(outcome.ids), "memory", "memories"),
            erased=f"memory {outcome.ids[0][:8]}"
            if len(outcome.ids) == 1 and outcome.ids[0].isalnum()
            else counted(len(outcome.ids), "memory", "memories"),
            messages=f", and took the words out of {counted(outcome.count, 'message')}"
            if outcome.count
            else "",
            learned=f", with {counted(outcome.count, 'memory', 'memories')} from it" if outcome.count else "",
            events=counted(outcome.count, "event"),
        )
        undo = self._undo(memories[0]) if memories and not self._changed_since else None
        return Notice(
            words, moved=outcome.done == "moved", memories=memories, effects=list(self._effects()), undo=undo
        )

    def _effects(self) -> Iterator[Effect]:
        for change in self._changes:
            if (memory := self._get(change.memory_id)) and (effect := self._effect(change, memory)):
                yield effect

    def _effect(self, change: LoggedChange, memory: Memory) -> Effect | None:
        own, other = memory.id in self._memories, self._get(change.other_id) if change.other_id else None
        match change.action:
            case "superseded" if own and other:
                return Effect("Replaced by a newer one:", other.content, other.id)
            case "superseded":
                restore = Undo("Restore it", f"/memories/{memory.id}/restore", {"version": memory.version})
                still = memory.status is Status.SUPERSEDED
                return Effect("No longer current:", memory.content, memory.id, restore if still else None)
            case "revived" if not own:
                return Effect("Current again:", memory.content, memory.id)
            case "refined" if other:
                shown = other if own else memory
                words = "Now shown through one that says more:" if own else "Now shown through it:"
                return Effect(words, shown.content, shown.id)
            case "merged" if self._outcome.done != "merged":
                part = (
                    None
                    if self._changed_since
                    else Undo("Separate them", f"/memories/{change.wording_id}/unmerge")
                )
                return Effect("Merged with one that said the same:", change.wording or "", memory.id, part)
        return None

    def _undo(self, first: Memory) -> Undo | None:
        outcome, path = self._outcome, f"/memories/{first.id}"
        merges = [each for each in self._changes if each.action == "merged"]
        # What it replaced along the way stays replaced, so the way back is then no whole undoing.
        whole = not any(each.action == "superseded" for each in self._changes)
        match outcome.done:
            case "pinned" | "unpinned":
                return Undo("Undo", "/pin", {"chosen": outcome.ids, "pinned": str(outcome.done != "pinned")})
            case "profiled" | "unprofiled":
                return Undo("Undo", f"{path}/profile", {"included": str(outcome.done != "profiled")})
            case "moved" if not merges:
                return Undo(
                    "Undo" if whole else "Move back",
                    "/move-back",
                    {"chosen": outcome.ids, "was": outcome.was},
                )
            case "merged" if merges:
                return Undo("Undo", f"/memories/{merges[-1].wording_id}/unmerge")
            case "promoted":
                return Undo(
                    "Undo" if whole else "Make it temporary",
                    f"{path}/edit",
                    draft_of(first) | {"type": "temporary"},
                )
            case "reworded" if not merges and (earlier := self._earlier_wording(first)):
                return Undo(
                    "Undo" if whole else "Use the old words",
                    f"{path}/edit",
                    draft_of(first) | {"content": earlier},
                )
        return None

    def _earlier_wording(self, memory: Memory) -> str | None:
        """None if the history cannot tell: a mended spelling is not kept, and a merge leaves several."""
        history = self._visitor.memline.history(memory.id, user=self._visitor.user)
        worded = [each for each in history if each.wording][:-1]
        known = worded and worded[-1].action != "merged" and worded[-1].wording != memory.content
        return worded[-1].wording if known else None


def draft_of(memory: Memory) -> dict[str, str | list[str]]:
    """The edit form's fields."""
    return {
        "content": memory.content,
        "type": memory.type,
        "tags": ", ".join(memory.tags),
        "reason": memory.reason or "",
        "version": memory.version,
    }
