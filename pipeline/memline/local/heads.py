"""Small classifiers over a sentence's vector and its wording, and the file that holds them."""

import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memline.models.graph import Floats
from memline.text import CJK, fold

WEIGHTS = Path(__file__).parent / "weights" / "extractor.npz"
BUCKETS = 1 << 15

_PIECE = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:[./@-][^\W{CJK}]+)*|[^\w\s]")
_PARTS = ("grams", "hidden", "hidden_bias", "output", "bias")
_ENDINGS = ("ing", "ed", "ly", "s")


def pieces(text: str) -> list[str]:
    """Words, single CJK characters and marks. A final full stop says nothing, so it is dropped."""
    return _PIECE.findall(text.replace("’", "'").replace("'", "").rstrip(".。 "))


def wording(text: str, common: Collection[str]) -> NDArray[np.intp]:
    """Hashed n-grams of the words, and of the sentence's outline with its rarer words blanked.

    The vector knows what a sentence is about but little of its mood and tense, which are what
    separate `use Redis here` from `we use Redis`.
    """
    written = pieces(text)
    words = ["^", *map(fold, written), "$"]
    outline = ["^", *(fold(word) if fold(word) in common else _shape(word) for word in written), "$"]
    grams = {*words, *map(" ".join, pairwise(words)), f"length {len(written).bit_length()}"}
    for size in (1, 2, 3):
        grams.update("~" + " ".join(outline[at : at + size]) for at in range(len(outline) - size + 1))
    hashes = [zlib.crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams]
    return np.unique(hashes).astype(np.intp)


def _shape(word: str) -> str:
    if word[0].isdigit():
        return "<number>"
    if not word.replace("-", "").isalpha():
        return "<code>"
    if not word.isascii():
        return "<foreign>"
    if not word.islower():
        return "<name>"
    return next((f"<{ending}>" for ending in _ENDINGS if word.endswith(ending)), "<word>")


@dataclass(frozen=True, slots=True)
class Features:
    """What every head reads of one sentence."""

    vector: Floats
    grams: NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Head:
    """A linear model of the wording plus a network with one hidden layer over the vector."""

    labels: tuple[str, ...]
    grams: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, features: Features) -> dict[str, float]:
        """The probability of each label."""
        logits = (
            self.grams[features.grams].sum(axis=0) / np.sqrt(len(features.grams))
            + np.maximum(features.vector @ self.hidden + self.hidden_bias, 0) @ self.output
            + self.bias
        )
        odds = np.exp(logits - logits.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))


@dataclass(frozen=True, slots=True)
class Weights:
    """All that the keyless extractor learned. training/train_extractor.py writes it."""

    common: frozenset[str]
    heads: Mapping[str, Head]
    context: Floats
    """The coefficient of each signal in `memline.local.reading.signals`."""
    topics: tuple[str, ...]
    topic_vectors: Floats

    def features(self, texts: Sequence[str], vectors: Floats) -> list[Features]:
        return [Features(v, wording(text, self.common)) for text, v in zip(texts, vectors, strict=True)]

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            "common": np.array(sorted(self.common)),
            "heads": np.array(list(self.heads)),
            "context": self.context,
            "topics": np.array(self.topics),
            "topic_vectors": self.topic_vectors.astype(np.float16),
        }
        for name, head in self.heads.items():
            arrays[f"{name}.labels"] = np.array(head.labels)
            for part in _PARTS:
                # Steps of 1/128 compress far better than the full precision.
                arrays[f"{name}.{part}"] = (np.round(getattr(head, part) * 128) / 128).astype(np.float16)
        np.savez_compressed(path, **arrays)


@cache
def load_weights(path: Path = WEIGHTS) -> Weights:
    with np.load(path, allow_pickle=False) as arrays:
        heads = {
            name: Head(
                tuple(arrays[f"{name}.labels"].tolist()),
                *(arrays[f"{name}.{part}"].astype(np.float32) for part in _PARTS),
            )
            for name in arrays["heads"].tolist()
        }
        return Weights(
            common=frozenset(arrays["common"].tolist()),
            heads=heads,
            context=arrays["context"],
            topics=tuple(arrays["topics"].tolist()),
            topic_vectors=arrays["topic_vectors"].astype(np.float32),
        )
