"""Which rows of an index hold which terms."""

import numpy as np
from numpy.typing import NDArray

from memline.terms import CUE

_ROW_BITS = np.uint64(32)
_ROW = np.uint64(2**32 - 1)
_MOST_RECENT = 8192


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

    def find(self, term: int) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The rows that hold it, and for each whether it is only a cue there."""
        self._sort()
        bounds = np.array([term << 32, (term | CUE) << 32 | int(_ROW)], np.uint64)
        found = np.concatenate(
            [entries[slice(*entries.searchsorted(bounds))] for entries in (self._settled, self._recent)]
        )
        return (found & _ROW).view(np.int64), found >= np.uint64((term | CUE) << 32)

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
        if len(self._recent) > _MOST_RECENT:
            # A stable sort merges two sorted runs in one pass.
            self._settled = np.sort(np.concatenate([self._settled, self._recent]), kind="stable")
            self._recent = np.empty(0, np.uint64)
