"""The one place where monitoring learns about prompts. A measurement holds no text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memline.runtime.parts import Runtime
from memline.telemetry import metrics


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement:
    kind: Literal["context", "reply"]
    seconds: float
    """For a reply, the wait for its first words: how long the rest takes depends on its length."""
    memory_tokens: int
    budget: int
    skipped: bool
    model: str | None = None
    """The one that replied."""


def _record(runtime: Runtime, measured: Measurement) -> None:
    recorder = runtime.recorder
    if measured.kind == "reply":
        recorder.observe(metrics.REPLY_SECONDS, measured.seconds)
        return
    recorder.observe(metrics.CONTEXT_SECONDS, measured.seconds)
    if measured.skipped:
        recorder.count(metrics.CONTEXTS_SKIPPED)
    elif measured.budget:
        recorder.observe(metrics.TOKEN_SHARE, measured.memory_tokens / measured.budget)


observers: list[Callable[[Runtime, Measurement], None]] = [_record]
"""Called on the request's thread, so each must be quick and must not raise."""


def observe(runtime: Runtime, measurement: Measurement) -> None:
    for observer in observers:
        observer(runtime, measurement)
