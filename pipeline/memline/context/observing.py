"""The one place where monitoring learns about prompts. A measurement holds no text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memline.runtime import Runtime


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurement:
    kind: Literal["context", "reply"]
    seconds: float
    memory_tokens: int
    budget: int
    skipped: bool
    model: str | None = None
    """The one that replied."""


observers: list[Callable[[Runtime, Measurement], None]] = []
"""Called on the request's thread, so each must be quick and must not raise."""


def observe(runtime: Runtime, measurement: Measurement) -> None:
    for observer in observers:
        observer(runtime, measurement)
