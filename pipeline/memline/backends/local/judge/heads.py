"""The judge's two heads, and the file that holds their weights."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memline.models.graph import Floats

WEIGHTS = Path(__file__).parents[1] / "weights" / "judge.npz"


class Chances(NamedTuple):
    """How likely each relation is. They add up to one."""

    coexists: float
    replaces: float
    repeats: float
    later_says_more: float
    earlier_says_more: float


@dataclass(frozen=True, slots=True)
class PairHead:
    """One hidden layer over the features, plus a score for each word bucket, for each of `Chances`."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    grams: Floats

    def chances(self, features: Floats, buckets: Sequence[int]) -> Chances:
        """One pair at a time, because a product of matrices rounds differently with their size."""
        scores = np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        scores += self.grams[list(buckets)].sum(axis=0)
        odds = np.exp(scores - scores.max())
        return Chances(*(odds / odds.sum()).tolist())


class Heads(NamedTuple):
    quick: PairHead
    """Dismisses most pairs from their words and sentence vectors."""
    close: PairHead
    """Decides the rest, with the NLI model's reading."""


@cache
def load_heads() -> Heads:
    with np.load(WEIGHTS, allow_pickle=False) as saved:
        arrays = {key: saved[key].astype(np.float32) for key in saved}
    return Heads(
        *(PairHead(*(arrays[f"{name}_{part.name}"] for part in fields(PairHead))) for name in Heads._fields)
    )


def save_heads(heads: Heads) -> None:
    arrays = {
        f"{name}_{part.name}": getattr(head, part.name)
        for name, head in heads._asdict().items()
        for part in fields(PairHead)
    }
    np.savez_compressed(WEIGHTS, allow_pickle=False, **arrays)
