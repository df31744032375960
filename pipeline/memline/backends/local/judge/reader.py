"""What the two models see on the way to their answers.

The NLI model's answer calls "likes Python" and "likes Rust" a contradiction, and a sentence vector
blurs which word changed. Their inner layers still hold both things, so the judge reads those.
"""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol
from weakref import WeakSet

from memline.models.cache import Kind, ensure_exported
from memline.models.graph import Floats, Graph

NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
LABELS = 3
_RECENT_TEXTS = 1024


class Reader(Protocol):
    def tokens(self, text: str) -> Floats:
        """The embedding model's state for each token."""

    def inferences(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each of one or more pairs, the NLI logits and then the mean state of its tokens."""


class PairReader:
    """Each model is loaded at first use, so that a run with nothing to compare never pays for it."""

    def __init__(self, embedding_model: str, cache: Path, threads: int) -> None:
        self._embedding_model = embedding_model
        self._cache = cache
        self._threads = threads
        self._graphs: dict[Kind, Graph] = {}
        self._loading = threading.Lock()
        self._recent = lru_cache(_RECENT_TEXTS)(self._encode)
        _readers.add(self)

    def tokens(self, text: str) -> Floats:
        states: Floats = self._recent(text)
        # The first and last tokens are markers, and all that an empty text has.
        return states[1:-1] if len(states) > 2 else states

    def inferences(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        return self._graph("classifier", NLI_MODEL, "layer10").run(pairs)

    def _encode(self, text: str) -> Floats:
        states: Floats = self._graph("embedder", self._embedding_model, "layer6").run([text])[0]
        return states

    def _graph(self, kind: Kind, model: str, output: str) -> Graph:
        with self._loading:
            if kind not in self._graphs:
                self._graphs[kind] = Graph(ensure_exported(self._cache, kind, model), self._threads, output)
            return self._graphs[kind]


_readers: WeakSet[PairReader] = WeakSet()


def drop_recent() -> None:
    for reader in list(_readers):
        reader._recent.cache_clear()  # noqa: SLF001
