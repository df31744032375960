"""The keyless back end: small models that run on this machine."""

from pathlib import Path

from memline.backend import Backend
from memline.local import pair_reader, pair_wording
from memline.local.extractor import LocalExtractor
from memline.local.judge import LocalJudge
from memline.local.summariser import LocalSummariser
from memline.models.embedder import Embedder


def build_backend(embedder: Embedder, cache: Path, threads: int) -> Backend:
    return Backend(
        name="local",
        extractor=LocalExtractor(embedder),
        judge=LocalJudge(embedder, cache, threads),
        summariser=LocalSummariser(embedder),
    )


def drop_cached() -> None:
    """Let go of the statements that the judge has read."""
    pair_wording.read.cache_clear()
    pair_reader.drop_recent()
