"""What every back end provides.

A back end reports trouble with UnavailableError, TransientError or PermanentError. It never
turns trouble into an empty answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from memline.domain.extraction import Extraction, Passage
from memline.domain.verdicts import Pair, Verdict


class Extractor(Protocol):
    def extract(self, passages: Sequence[Passage]) -> list[Extraction]:
        """One extraction for each passage, in order."""


class Judge(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """One verdict for each pair, in order."""


class Summariser(Protocol):
    def summarise(self, topic: str, statements: Sequence[str], max_words: int) -> str:
        """A summary in the statements' language. They come most important first."""

    def conclude(self, passages: Sequence[str], limit: int) -> list[tuple[str, list[int]]]:
        """A document's main conclusions in order, each with the indexes of the passages behind it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Backend:
    name: str
    extractor: Extractor
    judge: Judge
    summariser: Summariser
    remote: bool = False
