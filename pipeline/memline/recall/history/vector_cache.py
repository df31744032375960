"""The excerpts' vectors of recently active users, a byte for each dimension, kept current by ids."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memline.domain.history import Bounds
from memline.index.arrays import Mask, Scores
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.history import excerpt_rows
from memline.store.users import User

Ids = NDArray[np.int64]

# A block is widened to floats for each search, and at this size that stays in the processor's cache.
_BLOCK_ROWS = 512
# What an empty history is counted as, so that very many small users are bounded too.
_OVERHEAD_IN_EXCERPTS = 16
_NO_PROJECT = hash(None)
_ROUNDING_SECONDS = 0.001


class _VectorBlock(NamedTuple):
    ids: Ids
    said_at: NDArray[np.float64]
    projects: Ids
    lengths: Scores
    vectors: NDArray[np.int8]

    def only(self, rows: Mask) -> "_VectorBlock":
        return self if rows.all() else _VectorBlock._make(column[rows] for column in self)


class Likeness:
    """The cosine of one question with each of a user's excerpts that has a vector."""

    def __init__(self, blocks: Sequence[_VectorBlock], vector: Scores) -> None:
        self.ids = np.concatenate([block.ids for block in blocks])
        self.cosines: Scores = np.concatenate(
            [block.vectors.astype(np.float32) @ vector / block.lengths for block in blocks]
        )
        self._said_at = np.concatenate([block.said_at for block in blocks])
        self._projects = np.concatenate([block.projects for block in blocks])

    def within(self, bounds: Bounds) -> Mask:
        rows = np.ones(len(self.ids), np.bool_)
        if bounds.project:
            rows &= (self._projects == hash(bounds.project)) | (self._projects == _NO_PROJECT)
        if bounds.since:
            rows &= self._said_at >= bounds.since.timestamp() - _ROUNDING_SECONDS
        if bounds.until:
            rows &= self._said_at <= bounds.until.timestamp() + _ROUNDING_SECONDS
        return rows

    def of(self, ids: Ids) -> Scores:
        """NaN for an excerpt that has no vector."""
        rows = np.isin(self.ids, ids)
        known = dict(zip(self.ids[rows].tolist(), self.cosines[rows].tolist(), strict=True))
        return np.array([known.get(each, np.nan) for each in ids.tolist()], np.float32)


@dataclass(slots=True)
class _Held:
    blocks: list[_VectorBlock] = field(default_factory=list)
    newest: int = 0
    awaited: Ids = field(default_factory=lambda: np.zeros(0, np.int64))
    changes: int = 0
    projects: set[str | None] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __len__(self) -> int:
        return sum(len(block.ids) for block in self.blocks) + _OVERHEAD_IN_EXCERPTS

    def catch_up(self, connection: Connection, user: User) -> None:
        """The newest id is read first and the vectors last, so one that arrives meanwhile is not missed."""
        newest = max(excerpt_rows.newest(connection, user.id), self.newest)
        if newest > self.newest or user.last_deletion > self.changes:
            projects = excerpt_rows.projects(connection, user.id)
            if self.projects - projects:  # One may have been renamed.
                self.blocks, self.newest, self.awaited = [], 0, self.awaited[:0]
            self.projects = projects
        awaited = np.array(excerpt_rows.awaited(connection, user.id, newest), np.int64)
        awaited.sort()
        blocks = list(self.blocks)
        if blocks and user.last_deletion > self.changes:
            own = np.array(excerpt_rows.ids_within(connection, user.id, Bounds()), np.int64)
            standing = np.sort(own[~np.isin(own, awaited)])
            blocks = [kept for block in blocks if len((kept := block.only(_among(block.ids, standing))).ids)]
        arrived = np.setdiff1d(self.awaited, awaited, assume_unique=True).tolist()
        pages = excerpt_rows.vectors(connection, user.id, (self.newest, newest), arrived, _BLOCK_ROWS)
        for block in _blocks(pages):
            _append(blocks, block.only(~_among(block.ids, awaited)))
        self.blocks, self.newest, self.awaited = blocks, newest, awaited
        self.changes = max(user.changes, self.changes)


class VectorCache:
    def __init__(self, runtime: Runtime) -> None:
        self._capacity = runtime.settings.cached_excerpts
        self._held: OrderedDict[tuple[str, bytes, str | None], _Held] = OrderedDict()
        self._sizes: dict[tuple[str, bytes, str | None], int] = {}
        self._lock = threading.Lock()

    def current(self, connection: Connection, user: User) -> list[_VectorBlock]:
        """Blocks never change, so any number of threads can search them."""
        key = (user.id, user.salt, user.embedding_model)
        with self._lock:
            held = self._held.setdefault(key, _Held())
            self._held.move_to_end(key)
        with held.lock:
            held.catch_up(connection, user)
        with self._lock:
            if key in self._held:
                self._sizes[key] = len(held)
            excess = sum(self._sizes.values()) - self._capacity
            while excess > 0 and len(self._held) > 1:
                excess -= self._sizes.pop(self._held.popitem(last=False)[0], 0)
        return held.blocks

    def warm(self, connection: Connection, user: User) -> None:
        if (user.id, user.salt, user.embedding_model) not in self._sizes:
            self.current(connection, user)

    def drop(self, user_id: str) -> None:
        with self._lock:
            for key in [key for key in self._held if key[0] == user_id]:
                del self._held[key]
                self._sizes.pop(key, None)

    def drop_deleted(self, connection: Connection, user: User) -> None:
        if (user.id, user.salt, user.embedding_model) in self._held:
            self.current(connection, user)


def _blocks(pages: Iterable[Sequence[Any]]) -> Iterator[_VectorBlock]:
    for page in pages:
        ids, times, projects, packed = zip(*page, strict=True)
        vectors = np.frombuffer(b"".join(packed), np.int8).reshape(len(page), -1)
        wide = vectors.astype(np.float32)
        yield _VectorBlock(
            np.array(ids, np.int64),
            np.array(times),
            np.array(list(map(hash, projects)), np.int64),
            np.sqrt(np.einsum("ij,ij->i", wide, wide)).clip(min=1),
            vectors,
        )


def _append(blocks: list[_VectorBlock], block: _VectorBlock) -> None:
    if blocks and len(blocks[-1].ids) + len(block.ids) <= _BLOCK_ROWS:
        columns: Iterable[Any] = zip(blocks[-1], block, strict=True)
        blocks[-1] = _VectorBlock._make(map(np.concatenate, columns))
    elif len(block.ids):
        blocks.append(block)


def _among(ids: Ids, ordered: Ids) -> Mask:
    if not len(ordered):
        return np.zeros(len(ids), np.bool_)
    found: Mask = ordered.take(ordered.searchsorted(ids), mode="clip") == ids
    return found
