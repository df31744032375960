"""The keyless back end: small models that run on this machine."""

from pathlib import Path

from memline.backends.local.extractor import LocalExtractor
from memline.backends.local.judge import LocalJudge, reader, surface
from memline.backends.local.summariser import LocalSummariser
from memline.backends.local.tagger import Tagger
from memline.backends.protocols import Backend
from memline.models.embedder import Embedder


def build_backend(embedder: Embedder, cache: Path, threads: int) -> Backend:
    return Backend(
        name="local",
        extractor=LocalExtractor(embedder, Tagger(cache)),
        judge=LocalJudge(embedder, cache, threads),
        summariser=LocalSummariser(embedder),
    )


def drop_cached() -> None:
    """Let go of the statements that the judge has read."""
    surface.read.cache_clear()
    reader.drop_recent()
