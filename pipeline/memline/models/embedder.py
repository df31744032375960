"""Sentence vectors."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from memline.models.cache import NO_GRAPH, ensure_exported, folder_of, is_ready, manifest_of, require_extra
from memline.models.graph import Floats, Graph

_RECENT_TEXTS = 4096


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit-length row for each of one or more texts."""


class SentenceEmbedder:
    """A sentence-transformers model, loaded at first use so that a worker can fork before it."""

    def __init__(self, name: str, cache: Path, threads: int = 0, *, revision: str | None = None) -> None:
        """`revision` is a store's own."""
        self.name = name
        self._revision = revision
        self._cache = cache
        self._threads = threads
        self._encode: Callable[[Sequence[str]], Floats] | None = None
        self._loading = threading.Lock()
        # The keyless extractor, the embed stage and the judge ask about the same sentences in turn.
        self._recent: dict[str, Floats] = {}

    @property
    def prepared(self) -> bool:
        """Whether it can be used without a download."""
        return is_ready(self._folder)

    @property
    def revision(self) -> str | None:
        """The publisher's commit. None for a model in a folder, and before the first use."""
        return manifest_of(self._folder).get("revision")

    @property
    def _folder(self) -> Path:
        return folder_of(self._cache, "embedder", self.name, self._revision)

    def embed(self, texts: Sequence[str]) -> Floats:
        recent = self._recent
        if missing := [text for text in dict.fromkeys(texts) if text not in recent]:
            vectors = self._encoder()(missing).astype(np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
            recent.update(zip(missing, vectors, strict=True))
        if len(recent) > _RECENT_TEXTS:
            self._recent = {}
        return np.stack([recent[text] for text in texts])

    def drop_recent(self) -> None:
        self._recent = {}

    def _encoder(self) -> Callable[[Sequence[str]], Floats]:
        with self._loading:
            if self._encode is None:
                folder = ensure_exported(self._cache, "embedder", self.name, self._revision)
                if not manifest_of(folder).get(NO_GRAPH):
                    self._encode = Graph(folder, self._threads).run
                else:
                    require_extra(self.name)
                    from sentence_transformers import SentenceTransformer

                    self._encode = SentenceTransformer(self.name, revision=self.revision).encode
            return self._encode
