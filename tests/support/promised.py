"""What one user's memories should be, by the documented rules. It shares no code with memline.

A statement gives a topic a value. Two values of one topic replace each other, and two wordings of one
value repeat each other.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

STATEMENT = re.compile(r"(?:Our|My) (database|editor) is (\w+)\.|(\w+) is my (editor)\.")
_TYPES = ["temporary", "fact", "decision"]


def meaning(text):
    topic, value, leading_value, trailing_topic = STATEMENT.fullmatch(text).groups()
    return (topic or trailing_topic, value or leading_value.lower())


def judge(earlier, later):
    one, other = meaning(earlier), meaning(later)
    return "repeats" if one == other else "replaces" if one[0] == other[0] else "coexists"


@dataclass(frozen=True, order=True)
class Said:
    at: datetime
    position: int
    text: str
    type: str
    confidence: float
    conversation: str | None = None
    edit: bool = False

    @property
    def firm(self):
        return self.type != "temporary" and self.confidence > 0.6


@dataclass(eq=False)
class Expected:
    project: str | None
    meaning: tuple[str, str]
    stored_at: datetime
    texts: set[str] = field(default_factory=set)
    """The wordings that count as saying it again."""
    said: list[Said] = field(default_factory=list)
    outlasting: list[Said] = field(default_factory=list)
    """What its rivals had said when they were forgotten or edited."""
    pinned: bool = False
    downgraded: bool = False

    @property
    def last_edit(self):
        return max((said for said in self.said if said.edit), default=None)

    @property
    def since_edit(self):
        return [said for said in self.said if said >= (self.last_edit or said)]

    @property
    def type(self):
        strongest = max((said.type for said in self.since_edit), key=_TYPES.index)
        return "fact" if self.downgraded and strongest == "decision" else strongest

    @property
    def confidence(self):
        return max(said.confidence for said in self.since_edit)

    @property
    def firm(self):
        return [said for said in self.said if said.firm and self.type != "temporary"]

    @property
    def last_word(self):
        return max(self.firm or self.said)

    def against(self, other):
        """Those of its sayings that are strong enough to supersede the other."""
        if other.type == "temporary":
            return [said for said in self.said if said.confidence > 0.6]
        return self.firm

    def hear(self, *said):
        self.downgraded = self.downgraded and max(said).at <= max(self.said).at
        self.said += said


class Promised:
    def __init__(self, memories=()):
        self.memories = list(memories)
        self.pending = []
        """Each is a project and what was said in it."""
        self._forgotten_until = {}

    def rivals(self, memory, project):
        topic = memory.meaning[0]
        return [m for m in self.memories if m is not memory and (m.project, m.meaning[0]) == (project, topic)]

    def successor(self, memory, rivals):
        later = {s: rival for rival in rivals for s in rival.against(memory) if s > memory.last_word}
        return later[min(later)] if later else None

    def status(self, memory, now):
        outlasted = any(said > memory.last_word and said not in memory.said for said in memory.outlasting)
        if outlasted or self.successor(memory, self.rivals(memory, memory.project)):
            return "superseded"
        lapsed = max(memory.said).at + timedelta(days=7) <= now
        return "expired" if lapsed and memory.type == "temporary" and not memory.pinned else "active"

    def recallable(self, now, project=None):
        def hidden(memory):
            differing = [m for m in self.rivals(memory, project) if m.meaning != memory.meaning]
            return memory.project is None and self.successor(memory, differing)

        active = [m for m in self.memories if self.status(m, now) == "active" and m.confidence > 0.6]
        return [memory for memory in active if not (project and hidden(memory))]

    def until(self, time):
        def cut(sayings):
            return [said for said in sayings if said.at <= time]

        return Promised(
            replace(m, said=cut(m.said), outlasting=cut(m.outlasting)) for m in self.memories if cut(m.said)
        )

    def was_forgotten(self, project, said):
        return said.at <= self._forgotten_until.get((project, said.text), said.at - timedelta(days=1))

    def drain(self, now):
        for project, said in self.pending:
            still_known = any(m.project == project and said.text in m.texts for m in self.memories)
            if still_known or not self.was_forgotten(project, said):
                self.store(project, said, now)
        self.pending = []

    def store(self, project, said, now):
        if not (memory := self._saying(project, said.text)):
            self.memories.append(memory := Expected(project, meaning(said.text), now))
        memory.texts.add(said.text)
        memory.hear(said)

    def edit(self, memory, text, now):
        for rival in self.rivals(memory, memory.project):
            rival.outlasting += memory.against(rival)
            memory.outlasting += rival.against(memory)
        memory.hear(Said(now, 0, text, memory.type, 1, edit=True))
        self.memories.remove(memory)
        same = self._saying(memory.project, text)
        self.memories.append(memory)
        memory.meaning, memory.texts = meaning(text), {text}
        if same:
            self._absorb(memory, same)

    def restore(self, memory, text, now):
        memory.hear(Said(now, 0, text, memory.type, 1))

    def merge(self, kept, merged, text, now):
        kind, own_edit = kept.type, kept.last_edit
        self._absorb(kept, merged)
        if kept.last_edit != own_edit:
            kept.hear(Said(now, 0, text, kind, 1, edit=True))

    def forget(self, memory):
        self._remove(memory)
        for said in memory.said:
            key, last = (memory.project, said.text), max(memory.said).at
            self._forgotten_until[key] = max(last, self._forgotten_until.get(key, last))
        gone = {meaning(said.text) for said in memory.said}
        self.pending = [(project, said) for project, said in self.pending if meaning(said.text) not in gone]

    def maintain(self, now):
        for memory in [memory for memory in self.memories if not memory.pinned]:
            old = max(memory.said).at + timedelta(days=90) <= now
            memory.downgraded |= old and memory.type == "decision" and self.status(memory, now) == "active"
            if memory.confidence < 0.5 and memory.stored_at + timedelta(days=30) <= now:
                self._remove(memory)

    def _saying(self, project, text):
        in_scope = (memory for memory in self.memories if memory.project == project)
        return next((m for m in in_scope if text in m.texts or m.meaning == meaning(text)), None)

    def _absorb(self, kept, merged):
        self.memories.remove(merged)
        kept.hear(*merged.said)
        kept.texts |= merged.texts
        kept.outlasting += merged.outlasting
        kept.pinned |= merged.pinned

    def _remove(self, memory):
        for rival in self.rivals(memory, memory.project):
            rival.outlasting += memory.against(rival)
        self.memories.remove(memory)
