"""A cross-encoder: a model that reads two texts together."""

import threading
from collections.abc import Sequence
from pathlib import Path

from memline.models.cache import ensure_exported, manifest_of
from memline.models.graph import Floats, Graph


class PairClassifier:
    """Loaded at first use, so that a run with nothing to compare never pays for it."""

    def __init__(self, name: str, cache: Path, threads: int = 0) -> None:
        self.name = name
        self._cache = cache
        self._threads = threads
        self._graph: Graph | None = None
        self._loading = threading.Lock()

    @property
    def labels(self) -> list[str]:
        """The lower-case name of each column of `logits`."""
        folder = ensure_exported(self._cache, "classifier", self.name)
        return list(manifest_of(folder)["labels"])

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """One row for each of one or more pairs."""
        with self._loading:
            if self._graph is None:
                self._graph = Graph(ensure_exported(self._cache, "classifier", self.name), self._threads)
        return self._graph.run(pairs)
