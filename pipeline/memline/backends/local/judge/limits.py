"""What the words themselves rule out, however sure the heads are."""

import re

from memline.backends.local.judge.parties import drops_a_named_relative, others, swap_roles
from memline.backends.local.judge.surface import Surface
from memline.backends.local.judge.tense import Tense
from memline.text.words import has_cjk

# The most words of its own that a statement may lose. The heads learned from brief statements, and
# take two long ones on one topic for the same. Few of their right verdicts exceed these limits.
MOST_LOST_TO_A_REPLACEMENT = 6
MOST_BETWEEN_REPEATS = 8
MOST_LOST_TO_A_REFINEMENT = 3
_MOST_VERSIONS_SKIPPED = 4
_VERSION = re.compile(r"\d{1,4}(?:\.\d+)*")

# What stands on either side of these can change places and mean the same.
_SYMMETRIC = frozenset("is are am s and or a an the my our 是 和 跟 或 的 我 们".split())  # noqa: SIM905
_SPEAKER = frozenset(["i", "my", "me", "we", "our", "user"])
# These open a state, which a later one can end.
_BEGINNINGS = frozenset(["change", "amount", "new", "end", "now"])


def separate_events(earlier: Surface, later: Surface) -> bool:
    """Two things that happened, each in a year of its own."""
    return earlier.tense is later.tense is Tense.HISTORY and "correction" not in later.cues


def merely_chat(earlier: Surface, later: Surface) -> bool:
    """The heads take any two stories on one topic for rivals, so a story needs plain signs of a change."""
    changed = same_matter(earlier, later) and not later.cues.isdisjoint({*_BEGINNINGS, "correction"})
    return (earlier.story or later.story) and not (
        changed or renumbered(earlier, later) or recounted(earlier, later)
    )


def may_replace(earlier: Surface, later: Surface) -> bool:
    if _stays_true(earlier, later) or (swap_roles(earlier, later) and not later.cues & _BEGINNINGS):
        return False
    if drops_a_named_relative(earlier, later) or _unlikely_version(earlier, later):
        return False
    if says_more(earlier, later) and later.gist <= earlier.gist and not _turns(earlier, later):
        return False
    return _comparable(earlier, later) and own_words(earlier, later) <= MOST_LOST_TO_A_REPLACEMENT


def _comparable(earlier: Surface, later: Surface) -> bool:
    """Across languages, and outside English and Chinese, the heads need plain signs of one matter."""
    if same_matter(earlier, later):
        return True
    shared = bool(earlier.terms & later.terms)
    if earlier.foreign or later.foreign:
        changed = bool(later.cues & _BEGINNINGS) or earlier.negated != later.negated
        return shared and (changed or frame_of(earlier) == frame_of(later))
    return shared or has_cjk(earlier.text) == has_cjk(later.text)


def _stays_true(earlier: Surface, later: Surface) -> bool:
    """What happened stays true, unless it only began a state or is corrected."""
    if "correction" in later.cues:
        return False
    if later.tense is Tense.HISTORY and not later.cues & _BEGINNINGS:
        return True
    began = earlier.cues & _BEGINNINGS or (later.tense is not earlier.tense and later.cues & _BEGINNINGS)
    return (earlier.tense >= Tense.DATED or "occurrence" in earlier.cues) and not began


def may_be_its_upgrade(earlier: Surface, later: Surface) -> bool:
    """`We upgraded to 9` may be about this product or another, and only a person can tell."""
    moved = not later.cues.isdisjoint(("change", "amount"))
    return moved and _is_bare_version(earlier, later) and _follows_closely(earlier, later)


def _unlikely_version(earlier: Surface, later: Surface) -> bool:
    """`We upgraded to 9` names nothing, so it is taken only for a version that is a little lower."""
    return _is_bare_version(earlier, later) and not _follows_closely(earlier, later)


def _is_bare_version(earlier: Surface, later: Surface) -> bool:
    return bool(earlier.rivals and later.numbers) and not (later.names or share_a_word(earlier, later))


def _follows_closely(earlier: Surface, later: Surface) -> bool:
    old, new = (
        [int(each.partition(".")[0]) for each in side.numbers if _VERSION.fullmatch(each)]
        for side in (earlier, later)
    )
    return any(0 <= after - before <= _MOST_VERSIONS_SKIPPED for before in old for after in new)


def _turns(earlier: Surface, later: Surface) -> bool:
    """Whether the few words that differ can reverse the claim."""
    return earlier.negated != later.negated or bool((earlier.cues ^ later.cues) & {"end", "past", "now"})


def same_matter(earlier: Surface, later: Surface) -> bool:
    """Whether the lexicon has both under one topic, or one kind of product."""
    kinds, later_kinds = ({kind for kind, _ in side.rivals} for side in (earlier, later))
    return bool(earlier.topics & later.topics or kinds & later_kinds)


def renumbered(earlier: Surface, later: Surface) -> bool:
    """Whether the later has all the earlier's words, with another number."""
    words = {term for term in earlier.gist if not term[0].isdecimal()}
    return bool(words and later.numbers and set(earlier.numbers) - set(later.numbers)) and words <= later.gist


def share_a_word(earlier: Surface, later: Surface) -> bool:
    """One Chinese character is too little."""
    return any(len(term) > 1 or not has_cjk(term) for term in earlier.terms & later.terms)


def recounted(earlier: Surface, later: Surface) -> bool:
    """Whether they give different counts of one thing, as `40 hives` and `55 hives` do."""
    return any(
        thing == other_thing and count not in later.numbers and other_count not in earlier.numbers
        for count, thing in earlier.tallies
        for other_count, other_thing in later.tallies
    )


def may_merge(earlier: Surface, later: Surface) -> bool:
    """Not when each holds something that the other lacks, or one denies or reverses the other's words."""
    nested = earlier.gist <= later.gist or later.gist <= earlier.gist
    if earlier.negated != later.negated and nested:
        return False
    # In another language the heads cannot tell a synonym from a sibling.
    if earlier.foreign and later.foreign and not nested:
        return False
    return not (
        swap_roles(earlier, later) or reordered(earlier, later) or _differ_in_particulars(earlier, later)
    )


def unrelated_orders(earlier: Surface, later: Surface) -> bool:
    """The heads take brief orders for one another, such as `Be blunt` and `Admit doubt`."""
    bare = all(_SPEAKER.isdisjoint(side.words) and not has_cjk(side.text) for side in (earlier, later))
    return bare and not share_a_word(earlier, later) and not same_matter(earlier, later)


def says_more(side: Surface, other: Surface) -> bool:
    """Whether it has a number or name that the other lacks, or all the other's words and more."""
    return bool(set(side.numbers) - set(other.numbers) or own_names(side, other)) or side.gist > other.gist


def own_words(side: Surface, other: Surface) -> float:
    """Its meaningful words that the other lacks. Two Chinese characters count as one."""
    return sum(0.5 if has_cjk(term) else 1 for term in side.gist - other.gist)


def _differ_in_particulars(earlier: Surface, later: Surface) -> bool:
    sides = [
        (set(earlier.numbers), set(later.numbers)),
        (set(earlier.symbols), set(later.symbols)),
        (earlier.dates, later.dates),
        (own_names(earlier, later), own_names(later, earlier)),
    ]
    if has_cjk(earlier.text) == has_cjk(later.text):
        sides.append((others(earlier), others(later)))
    return any(ours - theirs and theirs - ours for ours, theirs in sides) or _other_opening(earlier, later)


def _other_opening(earlier: Surface, later: Surface) -> bool:
    """A name hides behind the capital that opens a sentence: `Tom is ill`, `Tim is ill`."""
    (first, *rest), (other, *other_rest) = earlier.stems or ("",), later.stems or ("",)
    return first != other and rest == other_rest and first in earlier.gist and other in later.gist


def own_names(side: Surface, other: Surface) -> set[str]:
    """Names that the other lacks. `Postgres` counts as `PostgreSQL`, and `C` not as `C++`."""
    return {
        name
        for name in side.names - set(other.words)
        if not any(min(len(name), len(it)) > 3 and (name in it or it in name) for it in other.words)
    }


def frame_of(side: Surface) -> list[str]:
    """Its words, less names and numbers."""
    pairs = zip(side.words, side.stems, strict=True)
    return [stem for word, stem in pairs if word not in side.names and not word[0].isdecimal()]


def reordered(earlier: Surface, later: Surface) -> bool:
    """Whether two words changed places around a third, as in `tabs over spaces`."""
    shared = [stem for stem in earlier.stems if earlier.stems.count(stem) == later.stems.count(stem) == 1]
    places = [later.stems.index(stem) for stem in shared]
    return any(
        any(a > pivot and shared[i] in earlier.terms for i, a in enumerate(places[:middle]))
        and any(b < pivot and shared[i] in earlier.terms for i, b in enumerate(places) if i > middle)
        for middle, pivot in enumerate(places)
        if shared[middle] not in _SYMMETRIC
    )
