"""The back end that asks Claude. Nothing here imports the SDK or needs a key until the first call."""

from memline.backends.claude.caller import Caller
from memline.backends.claude.extractor import ClaudeExtractor
from memline.backends.claude.judge import ClaudeJudge
from memline.backends.claude.summariser import ClaudeSummariser
from memline.backends.protocols import Backend
from memline.config.settings import Settings
from memline.domain.usage import Meter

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
