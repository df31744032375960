"""The back end that asks Claude. Nothing here imports the SDK or needs a key until the first call."""

from memline.backend import Backend, Meter
from memline.claude.caller import Caller
from memline.claude.extraction import ClaudeExtractor
from memline.claude.judging import ClaudeJudge
from memline.claude.summarising import ClaudeSummariser
from memline.config import Settings

__all__ = ["build_backend"]


def build_backend(settings: Settings, meter: Meter) -> Backend:
    """Its parts share one pool of connections and may be called from many threads."""
    caller = Caller(settings, meter)
    return Backend(
        name="claude",
        extractor=ClaudeExtractor(caller),
        judge=ClaudeJudge(caller),
        summariser=ClaudeSummariser(caller),
        remote=True,
    )
