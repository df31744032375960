"""A memory as it is stored: every wording of it, and every time that one of them was said.

Content, type and confidence are worked out from those, so they do not depend on arrival order.
"""

import hashlib
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Self

from memline.domain.memory import Memory, MemoryType, Origin, Source, Status
from memline.domain.profile import Importance, importance
from memline.text.words import MAX_TAGS

_TYPES_BY_STRENGTH = [MemoryType.TEMPORARY, MemoryType.FACT, MemoryType.PREFERENCE, MemoryType.DECISION]
BY_A_MODEL = (Origin.MODEL, Origin.ASSISTANT)

Moment = tuple[datetime, int, int, str]


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(slots=True, kw_only=True)
class Wording:
    """Its id is that of the memory it began as, so an id still resolves after a merge."""

    id: str
    digest: str | None
    """Equal for an exact repeat. None once a person has edited this wording away."""
    content: str
    tags: list[str]
    reason: str | None = None
    subject: str | None = None
    person: str | None = None
    cues: str | None = None
    general: bool = False
    """It gives way to the memory's other wordings."""
    merged_from: str | None = None
    """The memory that it belonged to before the last merge."""
    vector: bytes | None = None
    """Given for a new wording, and not loaded for a stored one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Saying:
    """A source, with what the extractor made of it. `start` and `end` place the quote in its message."""

    id: str
    wording_id: str
    origin: Origin
    type: MemoryType
    confidence: float
    said_at: datetime
    quote: str
    position: int = 0
    start: int = 0
    end: int = 0
    fingerprint: str | None = None
    conversation_id: str | None = None
    message_id: str | None = None
    project: str | None = None
    lasts_until: datetime | None = None
    """For a temporary statement, when the date that it names has passed."""

    @property
    def moment(self) -> Moment:
        """Orders sayings totally, by nothing that depends on when they arrived."""
        return (self.said_at, self.position, self.start, self.quote)


class LinkKind(StrEnum):
    REPLACES = "replaces"
    UNSURE = "unsure"
    COEXISTS = "coexists"
    """A person said that both are true, which no judge overrides."""
    REFINES = "refines"
    RETRACTS = "retracts"
    """One end is a request to forget the other."""
    APART = "apart"
    """A person undid their merge. One may still be found to replace the other."""


@dataclass(frozen=True, slots=True)
class MemoryLink:
    """A verdict between two memories. Their sayings decide which of two rivals is current."""

    first_id: str
    second_id: str
    kind: LinkKind
    reason: str | None
    specific_id: str | None = None
    """In a refinement, the end that says more."""

    def moved(self, old_id: str, new_id: str) -> "MemoryLink":
        first, second = sorted(new_id if end == old_id else end for end in (self.first_id, self.second_id))
        specific = new_id if self.specific_id == old_id else self.specific_id
        return MemoryLink(first, second, self.kind, self.reason, specific)


@dataclass(slots=True, kw_only=True, eq=False)
class Record:
    id: str
    project: str | None
    stored_at: datetime
    wordings: dict[str, Wording] = field(default_factory=dict)
    sayings: dict[str, Saying] = field(default_factory=dict)
    status: Status = Status.ACTIVE
    superseded_by: str | None = None
    superseded_at: datetime | None = None
    refined_by: str | None = None
    generals: list["Record"] = field(default_factory=list)
    """The memories that are shown through this one, which cites their sources."""
    overruled: list[datetime] = field(default_factory=list)
    """When rivals that are now forgotten were said. Forgetting them must not revive this."""
    pinned: bool = False
    downgraded: bool = False
    archived_at: datetime | None = None
    used_at: datetime | None = None
    reviewed_at: datetime | None = None
    in_profile: bool | None = None
    """Set once a person has added it to the profile or taken it out."""

    @property
    def is_request(self) -> bool:
        return any(saying.origin is Origin.RETRACTION for saying in self.sayings.values())

    @property
    def is_users(self) -> bool:
        """The user has said it, and not only a model."""
        return any(saying.origin not in BY_A_MODEL for saying in self.sayings.values())

    @property
    def counted(self) -> list[Saying]:
        """Once the user has said it, what a model said does not word, date or weigh it."""
        if len(sayings := list(self.sayings.values())) == 1:
            return sayings
        return [saying for saying in sayings if saying.origin not in BY_A_MODEL] or sayings

    @property
    def wording(self) -> Wording:
        """The one shown: a person's edit, else the most specific, lasting and recent."""
        if len(self.wordings) == 1 and self.sayings:
            return next(iter(self.wordings.values()))

        def preference(saying: Saying) -> tuple[bool, bool, bool, Moment]:
            edited = saying.origin is Origin.EDIT
            specific = edited or not self.wordings[saying.wording_id].general
            return (edited, specific, edited or saying.type is not MemoryType.TEMPORARY, saying.moment)

        return self.wordings[max(self.counted, key=preference).wording_id]

    @property
    def type(self) -> MemoryType:
        strongest = max((saying.type for saying in self._since_edit()), key=_TYPES_BY_STRENGTH.index)
        return MemoryType.FACT if self.downgraded and strongest is MemoryType.DECISION else strongest

    @property
    def confidence(self) -> float:
        return max(saying.confidence for saying in self._since_edit())

    @property
    def tags(self) -> list[str]:
        own = self.wording.tags
        others = sorted({tag for wording in self._standing() for tag in wording.tags} - set(own))
        return [*own, *others[: max(MAX_TAGS - len(own), 0)]]

    @property
    def reason(self) -> str | None:
        others = sorted(wording.reason for wording in self._standing() if wording.reason)
        return self.wording.reason or next(iter(others), None)

    @property
    def importance(self) -> int:
        """Its claim to a place in the profile, which is none at 0."""
        if self.in_profile is not None:
            return int(Importance.CHOSEN if self.in_profile else Importance.NONE)
        if all(saying.origin is Origin.ASSISTANT for saying in self.sayings.values()):
            return int(Importance.NONE)
        return int(importance(self.wording.content, self.type, self.tags, self.wording.person))

    @property
    def first_said_at(self) -> datetime:
        return min(saying.said_at for saying in self.sayings.values())

    @property
    def last_said_at(self) -> datetime:
        return max(saying.said_at for saying in self.sayings.values())

    @property
    def lasts_until(self) -> datetime | None:
        """The end of the date that it names, unless it has been said since."""
        end = max(filter(None, (saying.lasts_until for saying in self.counted)), default=None)
        return end if end and end > self.last_said_at else None

    @property
    def curated(self) -> bool:
        """A person has vouched for it as it stands."""
        by_hand = (Origin.EDIT, Origin.RESTORE)
        vouched = self.pinned or self.in_profile or self.reviewed_at is not None
        return vouched or any(saying.origin in by_hand for saying in self.sayings.values())

    @property
    def version(self) -> str:
        """Of what a person goes by when they correct it. Expiry comes with time alone, and is no change."""
        status = Status.ACTIVE if self.status is Status.EXPIRED else self.status
        said = (self.wording.content, self.type, self.tags, self.reason, self.last_said_at.timestamp())
        return hashlib.blake2s(
            repr((self.id, self.project, status, said)).encode(), digest_size=6
        ).hexdigest()

    def first_saying(self, wording: Wording) -> Saying:
        sayings = (saying for saying in self.sayings.values() if saying.wording_id == wording.id)
        return min(sayings, key=lambda saying: saying.moment)

    def until(self, moment: datetime) -> Self | None:
        """The memory as far as it had been said by then."""
        sayings = {key: saying for key, saying in self.sayings.items() if saying.said_at <= moment}
        if not sayings:
            return None
        said = {saying.wording_id for saying in sayings.values()}
        return replace(
            self,
            sayings=sayings,
            wordings={key: wording for key, wording in self.wordings.items() if key in said},
            overruled=[at for at in self.overruled if at <= moment],
            archived_at=self.archived_at if self.archived_at and self.archived_at <= moment else None,
            used_at=self.used_at if self.used_at and self.used_at <= moment else None,
        )

    def as_memory(self) -> Memory:
        cited = [
            (saying, each is not self) for each in (self, *self.generals) for saying in each.sayings.values()
        ]
        cited.sort(key=lambda each: each[0].moment, reverse=True)
        return Memory(
            id=self.id,
            type=self.type,
            content=self.wording.content,
            tags=self.tags,
            confidence=self.confidence,
            reason=self.reason,
            pinned=self.pinned,
            project=self.project,
            status=self.status,
            superseded_by=self.superseded_by,
            superseded_at=self.superseded_at,
            refined_by=self.refined_by,
            version=self.version,
            sources=[
                Source(s.conversation_id, s.message_id, s.said_at, s.quote, s.origin, general)
                for s, general in cited
            ],
        )

    def _since_edit(self) -> list[Saying]:
        """An edit overrides what was said before it."""
        if len(sayings := self.counted) == 1:
            return sayings
        edits = [saying.moment for saying in sayings if saying.origin is Origin.EDIT]
        return [saying for saying in sayings if saying.moment >= max(edits)] if edits else sayings

    def _standing(self) -> list[Wording]:
        return [self.wordings[saying.wording_id] for saying in self._since_edit()]
