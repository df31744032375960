"""Small classifiers over a sentence's vector and its wording, and the file that holds them."""

import re
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memline.models.graph import Floats
from memline.text.words import CJK, fold

WEIGHTS = Path(__file__).parent / "weights" / "extractor.npz"
BUCKETS = 1 << 15

_PIECE = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:[./@-][^\W{CJK}]+)*|[^\w\s]")
# `I am` means what `I'm` does. Left apart, the two would tell whose style a sentence is in.
_UNCONTRACTED = re.compile(
    r"\b(?:(I) a(m)|(we) a(re)|(do|does|did|is|are) (n)o(t)|(can)no(t))\b", re.IGNORECASE
)
_PARTS = ("grams", "hidden", "hidden_bias", "output", "bias")
# A class counts several times, so that one `always` is not drowned in a long sentence.
_CLASS_COPIES = 4
_ENDINGS = ("ing", "ed", "ly", "s")


def pieces(text: str) -> list[str]:
    """Words, single CJK characters and marks. A final full stop says nothing, so it is dropped."""
    short = _UNCONTRACTED.sub(lambda found: "".join(filter(None, found.groups())), text)
    return _PIECE.findall(short.replace("’", "'").replace("'", "").rstrip(".。 "))


def classes_in(text: str, classes: Mapping[str, str]) -> frozenset[str]:
    folded = [fold(word) for word in pieces(text)]
    # A Chinese word is up to three pieces.
    words = ("".join(folded[at : at + size]) for at in range(len(folded)) for size in (1, 2, 3))
    return frozenset(classes[word] for word in words if word in classes)


def wording(text: str, common: Collection[str], classes: Mapping[str, str]) -> NDArray[np.intp]:
    """Hashed n-grams of the words, of their classes, and of the outline with rarer words blanked.

    The vector knows what a sentence is about but little of its mood and tense, which are what
    separate `use Redis here` from `we use Redis`.
    """
    written = pieces(text)
    folded = [fold(word) for word in written]
    outline = [word if word in common else _shape(raw) for word, raw in zip(folded, written, strict=True)]
    grams = {*_ngrams(folded, 2), *("~" + gram for gram in _ngrams(outline, 3))}
    present = sorted(classes_in(text, classes))
    grams.update(f"={one} {other}" for one, other in combinations(present, 2))
    grams.update(f"={name} {copy}" for name in present for copy in range(_CLASS_COPIES))
    classed = [f"<{classes[word]}>" if word in classes else word for word in folded]
    grams.update("=" + gram for gram in _ngrams(classed, 2) if "<" in gram)
    hashes = [zlib.crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams]
    return np.unique(hashes).astype(np.intp)


def _ngrams(words: Sequence[str], longest: int) -> Iterator[str]:
    padded = ["^", *words, "$"]
    for size in range(1, longest + 1):
        yield from (" ".join(padded[at : at + size]) for at in range(len(padded) - size + 1))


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
    classes: Mapping[str, str]
    """Words that play the same part, such as `always` and `一律`, with the name of that part."""
    heads: Mapping[str, Head]
    context: Floats
    """The coefficient of each signal in `scores.signals`."""
    topics: tuple[str, ...]
    topic_vectors: Floats

    def features(self, texts: Sequence[str], vectors: Floats) -> list[Features]:
        return [
            Features(v, wording(text, self.common, self.classes))
            for text, v in zip(texts, vectors, strict=True)
        ]

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            "common": np.array(sorted(self.common)),
            "classes": np.array(sorted(self.classes.items())),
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
            classes=dict(arrays["classes"].tolist()),
            heads=heads,
            context=arrays["context"],
            topics=tuple(arrays["topics"].tolist()),
            topic_vectors=arrays["topic_vectors"].astype(np.float32),
        )
