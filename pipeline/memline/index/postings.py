"""Which rows of an index hold which terms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memline.text.terms import CUE

_ROW_BITS = np.uint64(32)
_ROW = np.uint64(2**32 - 1)
MOST_RECENT = 8192


class Postings:
    """Each entry is one number, a term above its row, so that sorting brings a term's rows together.

    New entries wait in a short list of their own, because sorting them all in at once costs much less.
    """

    def __init__(self) -> None:
        self._settled: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._recent = self._settled
        self._added: list[NDArray[np.uint64]] = []

    def add(self, terms: NDArray[np.uint32], rows: NDArray[np.int64]) -> None:
        self._added.append(terms.astype(np.uint64) << _ROW_BITS | rows.astype(np.uint64))

    def find(self, terms: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        """For each match: the position of its term in `terms`, its row, and whether it is only a cue."""
        self._sort()
        bounds = np.array([(term << 32, (term | CUE) << 32 | int(_ROW)) for term in terms], np.uint64)
        runs = [
            entries[start:end]
            for entries in (self._settled, self._recent)
            for start, end in entries.searchsorted(bounds).tolist()
        ]
        found, which = np.concatenate(runs), np.repeat([*range(len(terms))] * 2, [len(run) for run in runs])
        return which, (found & _ROW).view(np.int64), (found >> _ROW_BITS & np.uint64(CUE)).astype(np.bool_)

    def keep(self, alive: NDArray[np.bool_]) -> None:
        """Drop the other rows, and number these from zero."""
        entries = np.concatenate([self._settled, self._recent, *self._added])
        entries = entries[alive[entries & _ROW]]
        renumbered = (np.cumsum(alive) - 1).astype(np.uint64)
        self._added = [entries & ~_ROW | renumbered[entries & _ROW]]
        self._settled = self._recent = np.empty(0, np.uint64)

    def _sort(self) -> None:
        if not self._added:
            return
        self._recent, self._added = np.sort(np.concatenate([self._recent, *self._added])), []
        if len(self._recent) > MOST_RECENT:
            # A stable sort merges two sorted runs in one pass.
            self._settled = np.sort(np.concatenate([self._settled, self._recent]), kind="stable")
            self._recent = np.empty(0, np.uint64)
