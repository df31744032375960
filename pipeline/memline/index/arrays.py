"""One user's vectors and keywords in arrays, for exact scans.

Rows are only appended. A memory that changes gets a new row, and its old one is marked dead.
"""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memline.domain.memory import MemoryType, Status
from memline.index.postings import Postings
from memline.store.memories.index_rows import IndexRow
from memline.text.terms import CUE, term_of
from memline.text.words import normalise

Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]
Figures = NDArray[np.float64]

_TYPES = {each.value: number for number, each in enumerate(MemoryType)}
_STATUSES = {each.value: number for number, each in enumerate(Status)}

_BM25_K1, _BM25_B = 1.2, 0.4
_CUE_WEIGHT = 0.5
# A block of rows fits in a core's own cache.
_BLOCK_ROWS, _VECTORS_PER_SCAN = 512, 16
_COLUMNS = {
    "alive": np.bool_,
    "ageless": np.bool_,
    "type": np.int8,
    "status": np.int8,
    "scope": np.int32,
    "person": np.int32,
    "subject": np.uint32,
    "length": np.float32,
    "confidence": np.float64,
    "first_said": np.float64,
    "last_said": np.float64,
}


class _Growing:
    """An array with room to spare, so that appending does not copy it each time."""

    def __init__(self, dtype: type[np.generic]) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.values = self._buffer

    def extend(self, values: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(values)
        if needed > len(self._buffer):
            self._buffer = np.empty((needed * 3 // 2, *values.shape[1:]), self._buffer.dtype)
            if used:
                self._buffer[:used] = self.values
        self._buffer[used:needed] = values
        self.values = self._buffer[:needed]

    def replace(self, values: NDArray[Any]) -> None:
        self._buffer = self.values = values


def _subject_code(subject: str | None) -> int:
    return zlib.crc32(normalise(subject).encode()) if subject else 0


class Index:
    def __init__(self) -> None:
        self.ids: list[str] = []
        self._tags: list[Sequence[str]] = []
        self._successors: list[str | None] = []
        self.row_of: dict[str, int] = {}
        self._scopes: dict[str | None, int] = {}
        self._people: dict[str | None, int] = {}
        self._unused_codes = itertools.count()
        self._columns = {name: _Growing(dtype) for name, dtype in _COLUMNS.items()}
        self._vectors = _Growing(np.float32)
        self._postings = Postings()

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def vectors(self) -> Scores:
        return self._vectors.values

    @property
    def confidence(self) -> Figures:
        return self._column("confidence")

    @property
    def lengths(self) -> Scores:
        """How many keywords each row has of its own."""
        return self._column("length")

    @property
    def first_said(self) -> Figures:
        return self._column("first_said")

    @property
    def last_said(self) -> Figures:
        """In seconds since 1970, like `first_said`."""
        return self._column("last_said")

    @property
    def people(self) -> list[str]:
        """The normalised names of those whom some memory is about, other than the user."""
        return list(filter(None, self._people))

    def in_reach(self, project: str | None) -> Mask:
        """The live rows that a project sees: its own and the user-wide ones. With none, every live row."""
        alive: Mask = self._column("alive").copy()
        return alive & (self.in_scope(None) | self.in_scope(project)) if project else alive

    def in_scope(self, project: str | None) -> Mask:
        return self._among("scope", [self._scopes.get(project, -1)])

    def with_status(self, *statuses: Status) -> Mask:
        return self._among("status", [_STATUSES[each] for each in statuses])

    def of_type(self, *types: MemoryType) -> Mask:
        return self._among("type", [_TYPES[each] for each in types])

    def about_person(self, *names: str | None) -> Mask:
        """None is the user."""
        return self._among("person", [self._people.get(each and normalise(each), -1) for each in names])

    def about_subject(self, subject: str) -> Mask:
        return self._among("subject", [_subject_code(subject)])

    def with_ids(self, ids: Iterable[str]) -> Mask:
        found = np.zeros(len(self), np.bool_)
        found[[self.row_of[each] for each in ids if each in self.row_of]] = True
        return found

    def tagged(self, tags: frozenset[str]) -> Mask:
        return np.array([not tags.isdisjoint(each) for each in self._tags], np.bool_)

    def not_aged_out(self, cutoff: datetime) -> Mask:
        """All but the temporary memories that end by age, and were last said by the cutoff."""
        ageless: Mask = self._column("ageless")
        return ageless | ~self.of_type(MemoryType.TEMPORARY) | (self.last_said > cutoff.timestamp())

    def latest(self, row: int) -> int:
        """The row at the end of the chain of those that replaced this one."""
        passed = set()
        while row not in passed:
            passed.add(row)
            row = self.row_of.get(self._successors[row] or "", row)
        return row

    def put(self, rows: Sequence[IndexRow]) -> None:
        ids, packed = [row.id for row in rows], [row.terms for row in rows]
        self.remove(ids)
        terms = np.frombuffer(b"".join(packed), "<u4")
        owners = np.repeat(np.arange(len(rows)), [len(each) // 4 for each in packed])
        columns = {
            "alive": np.ones(len(rows)),
            "ageless": [row.ageless for row in rows],
            "type": [_TYPES[row.type] for row in rows],
            "status": [_STATUSES[row.status] for row in rows],
            "scope": [self._code(self._scopes, row.project) for row in rows],
            "person": [self._code(self._people, row.person and normalise(row.person)) for row in rows],
            "subject": [_subject_code(row.subject) for row in rows],
            "length": np.bincount(owners[terms & CUE == 0], minlength=len(rows)),
            "confidence": [row.confidence for row in rows],
            "first_said": [row.first_said.timestamp() for row in rows],
            "last_said": [row.last_said.timestamp() for row in rows],
        }
        for name, values in columns.items():
            self._columns[name].extend(np.asarray(values))
        self._vectors.extend(
            np.frombuffer(b"".join(row.vector for row in rows), "<f4").reshape(len(rows), -1)
        )
        self._postings.add(terms, owners + len(self.ids))
        self.row_of.update((memory_id, row) for row, memory_id in enumerate(ids, len(self.ids)))
        self.ids += ids
        self._tags += [row.tags for row in rows]
        self._successors += [row.successor for row in rows]

    def remove(self, ids: Iterable[str]) -> None:
        self._column("alive")[[self.row_of.pop(each) for each in ids if each in self.row_of]] = False
        if len(self.ids) > 1.25 * len(self.row_of) + 64:
            self.compact()

    def compact(self) -> None:
        """Drop the dead rows, and the names that only they had."""
        alive = self._column("alive").copy()
        self._postings.keep(alive)
        for array in (self._vectors, *self._columns.values()):
            array.replace(array.values[alive])
        rows = np.flatnonzero(alive)
        self.ids = [self.ids[row] for row in rows]
        self._tags = [self._tags[row] for row in rows]
        self._successors = [self._successors[row] for row in rows]
        self.row_of = {memory_id: row for row, memory_id in enumerate(self.ids)}
        for names, column in ((self._scopes, "scope"), (self._people, "person")):
            used = set(np.unique(self._column(column)).tolist())
            for name in [name for name, code in names.items() if code not in used]:
                del names[name]

    def cosines(self, packed: Sequence[bytes]) -> Iterator[Scores]:
        """With every row, for each vector. Several share a scan, because fetching the rows is its cost."""
        for first in range(0, len(packed), _VECTORS_PER_SCAN):
            vectors = [np.frombuffer(each, "<f4") for each in packed[first : first + _VECTORS_PER_SCAN]]
            found = np.empty((len(vectors), len(self)), np.float32)
            for start in range(0, len(self), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                for vector, cosines in zip(vectors, found, strict=True):
                    np.matmul(self.vectors[block], vector, out=cosines[block])
            yield from found

    def keyword_scores(self, keywords: Sequence[str], pool: Mask) -> Scores:
        """BM25 over the pool, as a share of what a memory with every keyword would get."""
        size = np.count_nonzero(pool)
        if not size or not keywords:
            return np.zeros(len(self), np.float32)
        which, rows, cued = self._postings.find([term_of(keyword) for keyword in keywords])
        pooled = pool[rows]
        which, rows, cued = which[pooled], rows[pooled], cued[pooled]
        holders, lengths = np.bincount(which, minlength=len(keywords)), self._column("length")
        weights = np.log(1 + (size - holders + 0.5) / (np.maximum(holders, 1) + 0.5))
        mean_length = max(float(lengths[pool].mean()), 1)
        brevity = (_BM25_K1 + 1) / (1 + _BM25_K1 * (1 - _BM25_B + _BM25_B * lengths[rows] / mean_length))
        shares = (weights / weights.sum())[which] * brevity * np.where(cued, _CUE_WEIGHT, 1)
        return np.bincount(rows, shares, len(self)).astype(np.float32)

    def keyword_counts(self, keywords: Iterable[str]) -> Scores:
        """How many of the keywords each row has, in its own words or beside them."""
        if not (terms := [term_of(keyword) for keyword in keywords]):
            return np.zeros(len(self), np.float32)
        return np.bincount(self._postings.find(terms)[1], minlength=len(self)).astype(np.float32)

    def _code(self, codes: dict[str | None, int], name: str | None) -> int:
        if name not in codes:
            codes[name] = next(self._unused_codes)
        return codes[name]

    def _column(self, name: str) -> NDArray[Any]:
        return self._columns[name].values

    def _among(self, column: str, codes: list[int]) -> Mask:
        values = self._column(column)
        found = np.zeros(len(values), np.bool_)
        for code in codes:  # For a few, this is many times quicker than `isin`.
            found |= values == code
        return found


def best_rows(scores: NDArray[Any], among: Mask, count: int) -> list[int]:
    rows = np.flatnonzero(among)
    if len(rows) > count:
        rows = np.sort(rows[np.argpartition(-scores[rows], count)[:count]])
    best: list[int] = rows[np.argsort(-scores[rows], kind="stable")].tolist()
    return best
