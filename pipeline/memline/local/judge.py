"""The keyless judge. docs/keyless-judge.md says how it works and how well."""

from collections.abc import Sequence
from pathlib import Path

from memline.backend import Pair, Relation, Verdict
from memline.local.pair_features import close_features, hashed_grams, quick_features
from memline.local.pair_heads import Chances, load_heads
from memline.local.pair_reader import PairReader
from memline.local.pair_wording import Wording, wording_of
from memline.models.embedder import Embedder

# Each is a chance that the two statements do not simply coexist.
WORTH_READING = 0.08
WORTH_ASKING = 0.2
SURE = 0.7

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
        self._reader = PairReader(cache, threads)

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        if not pairs:
            return []
        heads = load_heads()
        wordings = [(wording_of(pair.earlier), wording_of(pair.later)) for pair in pairs]
        grams = [hashed_grams(*each) for each in wordings]
        quick = quick_features(wordings, self._embedder)
        verdicts = [_SEPARATE] * len(pairs)
        related = [i for i, row in enumerate(quick) if worth_reading(heads.quick.chances(row, grams[i]))]
        if related:
            close = close_features([wordings[i] for i in related], quick[related], self._reader)
            for i, row in zip(related, close, strict=True):
                verdicts[i] = decide(heads.close.chances(row, grams[i]), *wordings[i])
        return verdicts


def worth_reading(chances: Chances) -> bool:
    return 1 - chances.coexists >= WORTH_READING


def decide(chances: Chances, earlier: Wording, later: Wording) -> Verdict:
    """Retire or merge only when sure that the two do not coexist."""
    merges = {
        _REPEATS: chances.repeats,
        _LATER_SAYS_MORE: chances.later_says_more,
        _EARLIER_SAYS_MORE: chances.earlier_says_more,
    }
    if 1 - chances.coexists >= SURE:
        if chances.replaces >= sum(merges.values()):
            return _REPLACES
        if not _differ_in_particulars(earlier, later):
            return max(merges, key=merges.__getitem__)
        return _UNSURE
    return _UNSURE if chances.replaces >= WORTH_ASKING else _SEPARATE


def _differ_in_particulars(earlier: Wording, later: Wording) -> bool:
    """Whether each holds something that a merge would lose, however alike they read."""
    return any(
        ours - theirs and theirs - ours
        for ours, theirs in (
            (set(earlier.numbers), set(later.numbers)),
            (set(earlier.symbols), set(later.symbols)),
            (earlier.dates, later.dates),
        )
    )
