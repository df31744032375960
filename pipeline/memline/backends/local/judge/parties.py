"""Whether two statements speak of the same people, in the same roles."""

from itertools import combinations

from memline.backends.local.judge.people import SPEAKER
from memline.backends.local.judge.surface import Surface
from memline.text.words import has_cjk

# `Last year my sister` still opens with its subject.
_WORDS_BEFORE_A_SUBJECT = 4
_OWNING = (("s",), ("的",))
_JOINING = frozenset(["and", "my", "和", "跟", "与"])
_THIRD_PERSON = frozenset(["he", "him", "his", "she", "her", "they", "them", "their", "他", "她"])


def others(side: Surface) -> set[str]:
    return {each.who for each in side.people} - {SPEAKER}


def subject_of(side: Surface) -> str | None:
    """The person that it opens with. In `my wife's sister` that is both."""
    if not side.people or side.people[0].start > _WORDS_BEFORE_A_SUBJECT:
        return None
    first, *rest = side.people
    if rest and first.who != SPEAKER:
        between = side.words[first.end : rest[0].start]
        if rest[0].who == SPEAKER and between and _JOINING.issuperset(between):
            return SPEAKER
        if between in _OWNING:
            return f"{first.who}'s {rest[0].who}"
    return first.who


def about_different_people(earlier: Surface, later: Surface) -> bool:
    """Whether one is about a relative, and the other about someone else."""
    if has_cjk(earlier.text) != has_cjk(later.text):
        return False
    return _leaves_out(earlier, later) or _leaves_out(later, earlier)


def _leaves_out(side: Surface, other: Surface) -> bool:
    subject, theirs = subject_of(side), subject_of(other)
    if not subject or not theirs or subject in (SPEAKER, theirs) or subject in others(other):
        return False
    if theirs == SPEAKER:
        # `We moved him to a care home` can be about the same father, and `I'm single` about a wife.
        pair = "couple" in other.topics and subject in ("partner", "妻子")
        if pair or not _THIRD_PERSON.isdisjoint(other.words):
            return False
    return side.people[0].relative or subject not in others(side)


def drops_a_named_relative(earlier: Surface, later: Surface) -> bool:
    """`I live in Bern with my son Luca` also says who Luca is, and a move does not end that."""
    return "couple" not in later.topics and any(
        each.relative and each.who not in others(later) and name in earlier.names and name not in later.words
        for each in earlier.people
        for name in earlier.words[each.end : each.end + 1]
    )


def swap_roles(earlier: Surface, later: Surface) -> bool:
    """Whether two people change places around what one does to the other."""
    # A name that opens a sentence is known for one only by the other statement.
    names = earlier.names | later.names
    before, after = _places(earlier, names), _places(later, names)
    return any(
        set(earlier.stems[before[a] + 1 : before[b]]) & set(later.stems[after[b] + 1 : after[a]]) - _JOINING
        or _inflected(earlier.words[before[a] + 1 : before[b]], later.words[after[b] + 1 : after[a]])
        for a, b in combinations(sorted(before.keys() & after.keys(), key=before.__getitem__), 2)
    )


def _inflected(words: tuple[str, ...], other_words: tuple[str, ...]) -> bool:
    """For languages that have no stemmer here: `schulde` and `schuldet`."""
    return any(len(a) > 3 and a[:4] == b[:4] for a in words for b in other_words)


def _places(side: Surface, names: frozenset[str]) -> dict[str, int]:
    named = [(word, place) for place, word in enumerate(side.words) if word in names]
    return dict(reversed(named + [(each.who, each.start) for each in side.people]))
