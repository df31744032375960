"""Putting two statements before the judge in the order said, or settling them by their words alone."""

from dataclasses import dataclass
from datetime import datetime

from memline.domain.profile import INSTRUCTIONS_TAG
from memline.domain.records import Record
from memline.domain.verdicts import Relation, Verdict
from memline.domain.work import Draft, Nomination
from memline.text.retractions import is_meant
from memline.text.words import normalise

_REPEAT_COSINE = 0.92
_LEAST_COSINE_WITH_A_REQUEST = 0.35
_FILLER = frozenset(["a", "an", "the", "really", "just", "very", "please", "actually", *"的啊吧呢呀哦很"])


@dataclass(frozen=True, slots=True)
class Side:
    digest: str
    content: str
    order: tuple[datetime, int, int]
    is_request: bool
    person: str | None
    topics: tuple[str | None, ...]


def side_of(item: Draft | Record) -> Side:
    if isinstance(item, Draft):
        said = item.candidate
        order = (item.said_at, said.position, item.start)
        return Side(item.digest, said.content, order, item.retracts, said.person, (said.subject, *said.tags))
    shown = item.wording
    order = item.first_saying(shown).moment[:3]
    topics = (shown.subject, *item.tags)
    return Side(shown.digest or "", shown.content, order, item.is_request, shown.person, topics)


def pair_of(one: Side, other: Side, cosine: float) -> Nomination | None:
    """None if the two have nothing to do with each other."""
    earlier, later = sorted((one, other), key=lambda side: (side.order, side.content))
    if one.is_request or other.is_request:
        request, statement = (one, other) if one.is_request else (other, one)
        # In a group, nobody takes back what another has said.
        if statement.is_request or request.person not in (None, statement.person):
            return None
        same = is_meant(request.content, statement.content, statement.topics, speaker=request.person)
        if not same and cosine < _LEAST_COSINE_WITH_A_REQUEST:
            return None
    else:
        # Numbers, names, negation and their order all agree when nothing but filler differs.
        same = cosine >= _REPEAT_COSINE and _essence(one.content) == _essence(other.content)
        if not same and _are_listed_together(one, other):
            return None
    verdict = Verdict(Relation.REPEATS, "the same words") if same else None
    return Nomination(earlier=earlier.digest, later=later.digest, verdict=verdict)


def pair_of_records(one: Record, other: Record) -> Nomination | None:
    sides = side_of(one), side_of(other)
    return pair_of(*sides, cosine=0) if one is not other and all(side.digest for side in sides) else None


def _are_listed_together(one: Side, other: Side) -> bool:
    """Each of a person's custom instructions is meant, however like its neighbour a judge finds it."""
    return one.order[0] == other.order[0] and all(INSTRUCTIONS_TAG in side.topics for side in (one, other))


def _essence(text: str) -> list[str]:
    words = normalise(text).split()
    # A closing `a` is a name, as in `plan A`.
    return [word for word in words[:-1] if word not in _FILLER] + words[-1:]
