"""The keyless judge. docs/explanation/keyless-judge.md says how it works and how well."""

from collections.abc import Sequence
from pathlib import Path

from memline.backends.local.judge.decision import SEPARATE, decide, worth_reading
from memline.backends.local.judge.features import close_features, hashed_grams, quick_features
from memline.backends.local.judge.heads import load_heads
from memline.backends.local.judge.reader import PairReader
from memline.backends.local.judge.surface import surface_of
from memline.domain.verdicts import Pair, Verdict
from memline.models.embedder import Embedder


class LocalJudge:
    """A verdict depends on its own pair alone, never on the others in the call."""

    def __init__(self, embedder: Embedder, cache: Path, threads: int) -> None:
        self._embedder = embedder
        self._reader = PairReader(embedder.name, cache, threads)

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        if not pairs:
            return []
        heads = load_heads()
        surfaces = [(surface_of(pair.earlier), surface_of(pair.later)) for pair in pairs]
        grams = [hashed_grams(*each) for each in surfaces]
        quick = quick_features(surfaces, self._embedder, self._reader)
        verdicts = [SEPARATE] * len(pairs)
        related = [
            i
            for i, row in enumerate(quick)
            if worth_reading(heads.quick.chances(row, grams[i]), *surfaces[i])
        ]
        if related:
            close = close_features([surfaces[i] for i in related], quick[related], self._reader)
            for i, row in zip(related, close, strict=True):
                verdicts[i] = decide(heads.close.chances(row, grams[i]), *surfaces[i])
        return verdicts
