"""The keyless judge. docs/keyless-judge.md says how it works and how well."""

from collections.abc import Sequence
from pathlib import Path

from memline.backends.local.judge.features import close_features, hashed_grams, quick_features
from memline.backends.local.judge.heads import Chances, load_heads
from memline.backends.local.judge.reader import PairReader
from memline.backends.local.judge.surface import Surface, wording_of
from memline.domain.verdicts import Pair, Relation, Verdict
from memline.models.embedder import Embedder
from memline.text.words import has_cjk

# Chances that the two statements do not simply coexist, chosen on the cross-validation.
WORTH_READING = 0.03
SURE = 0.75
# Any long statement on the same topic looks a little like a refinement.
SURE_OF_REFINEMENT = 0.9
# Chances of a replacement, for statements that share a word and for those that do not.
WORTH_ASKING = 0.1
WORTH_ASKING_ANYWAY = 0.3
# The most words of its own that a statement may lose. The heads learned from brief statements, and
# take two long ones on one topic for the same. Few of their right verdicts exceed these limits.
MOST_LOST_TO_A_REPLACEMENT = 5
MOST_BETWEEN_REPEATS = 8
MOST_LOST_TO_A_REFINEMENT = 2

_SEPARATE = Verdict(Relation.COEXISTS, "They say different things, and both can hold.")
_UNSURE = Verdict(Relation.COEXISTS, "The later one may be a new value for the same thing.", unsure=True)
_REPLACES = Verdict(Relation.REPLACES, "The later one gives a new value for the same thing.")
_REPEATS = Verdict(Relation.REPEATS, "They say the same thing.")
_LATER_SAYS_MORE = Verdict(Relation.REFINES, "The later one adds detail.", specific="later")
_EARLIER_SAYS_MORE = Verdict(Relation.REFINES, "The earlier one has more detail.", specific="earlier")


class LocalJudge:
    """A verdict depends on its own pair alone, never on the others in the call."""

    def __init__(self, embedder: Embedder, cache: Path, threads: int) -> None:
        self._embedder = embedder
        self._reader = PairReader(embedder.name, cache, threads)

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        if not pairs:
            return []
        heads = load_heads()
        wordings = [(wording_of(pair.earlier), wording_of(pair.later)) for pair in pairs]
        grams = [hashed_grams(*each) for each in wordings]
        quick = quick_features(wordings, self._embedder, self._reader)
        verdicts = [_SEPARATE] * len(pairs)
        related = [i for i, row in enumerate(quick) if worth_reading(heads.quick.chances(row, grams[i]))]
        if related:
            close = close_features([wordings[i] for i in related], quick[related], self._reader)
            for i, row in zip(related, close, strict=True):
                verdicts[i] = decide(heads.close.chances(row, grams[i]), *wordings[i])
        return verdicts


def worth_reading(chances: Chances) -> bool:
    return 1 - chances.coexists >= WORTH_READING


def decide(chances: Chances, earlier: Surface, later: Surface) -> Verdict:
    """Retire or merge only when sure that the two do not coexist."""
    merges = {
        _REPEATS: chances.repeats,
        _LATER_SAYS_MORE: chances.later_says_more,
        _EARLIER_SAYS_MORE: chances.earlier_says_more,
    }
    if 1 - chances.coexists >= SURE:
        if chances.replaces >= sum(merges.values()):
            return _REPLACES if _may_retire(earlier, later) else _UNSURE
        merge = max(merges, key=merges.__getitem__)
        if _loses_little(merge, earlier, later):
            if _differ_in_particulars(earlier, later):
                return _UNSURE
            if merge is _REPEATS or merges[merge] >= SURE_OF_REFINEMENT:
                return merge
    least = WORTH_ASKING if earlier.terms & later.terms else WORTH_ASKING_ANYWAY
    return _UNSURE if chances.replaces >= least else _SEPARATE


def _may_retire(earlier: Surface, later: Surface) -> bool:
    """Across languages the heads know too little to tell one change in a life from another."""
    comparable = has_cjk(earlier.text) == has_cjk(later.text) or not earlier.terms.isdisjoint(later.terms)
    return comparable and _own_words(earlier, later) <= MOST_LOST_TO_A_REPLACEMENT


def _loses_little(merge: Verdict, earlier: Surface, later: Surface) -> bool:
    """A merge shows one wording, so the other must add next to nothing to it."""
    if merge is _REPEATS:
        return _own_words(earlier, later) + _own_words(later, earlier) <= MOST_BETWEEN_REPEATS
    general, specific = (earlier, later) if merge is _LATER_SAYS_MORE else (later, earlier)
    return _own_words(general, specific) <= MOST_LOST_TO_A_REFINEMENT and not _own_names(general, specific)


def _own_words(side: Surface, other: Surface) -> float:
    """Its meaningful words that the other lacks. Two Chinese characters count as one."""
    return sum((len(term) == 1) / 2 if has_cjk(term) else 1 for term in side.terms - other.terms)


def _differ_in_particulars(earlier: Surface, later: Surface) -> bool:
    """Whether each holds something that a merge would lose, however alike they read."""
    return any(
        ours - theirs and theirs - ours
        for ours, theirs in (
            (set(earlier.numbers), set(later.numbers)),
            (set(earlier.symbols), set(later.symbols)),
            (earlier.dates, later.dates),
            (_own_names(earlier, later), _own_names(later, earlier)),
        )
    )


def _own_names(side: Surface, other: Surface) -> set[str]:
    """Names that the other lacks. `Postgres` counts as `PostgreSQL`, and `C` not as `C++`."""
    return {
        name
        for name in side.names - set(other.words)
        if not any(min(len(name), len(it)) > 3 and (name in it or it in name) for it in other.names)
    }
