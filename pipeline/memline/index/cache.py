"""The indexes of recently active users, kept current by the store's change counter."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from memline.index.arrays import Index
from memline.store import Connection
from memline.store.memories import index_rows
from memline.store.users import User

# What an empty index is counted as, so that very many small users are bounded too.
_OVERHEAD_IN_MEMORIES = 8


@dataclass(slots=True)
class _Entry:
    index: Index = field(default_factory=Index)
    changes: int = 0
    size: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class IndexCache:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._size = 0
        self._entries: OrderedDict[tuple[str, bytes], _Entry] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def current(self, connection: Connection, user: User) -> Iterator[Index]:
        """The user's index, at least as new as `user`, for this thread alone.

        The connection must hold no uncommitted change to memories, or a rollback would leave it cached.
        """
        key = (user.id, user.salt)
        with self._lock:
            entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        with entry.lock:
            if entry.changes < user.changes:
                if entry.index.row_of and user.last_deletion > entry.changes:
                    entry.index.remove(entry.index.row_of.keys() - index_rows.ids(connection, user.id))
                for rows in index_rows.changed_since(connection, user.id, entry.changes):
                    entry.index.put(rows)
                entry.changes = user.changes
            self._account(key, entry)
            yield entry.index

    def drop(self, user_id: str) -> None:
        with self._lock:
            for key in [key for key in self._entries if key[0] == user_id]:
                self._size -= self._entries.pop(key).size

    def drop_deleted(self, connection: Connection, user: User) -> None:
        if (user.id, user.salt) in self._entries:
            with self.current(connection, user) as index:
                index.compact()

    def _account(self, key: tuple[str, bytes], entry: _Entry) -> None:
        with self._lock:
            if self._entries.get(key) is entry:
                size = len(entry.index) + _OVERHEAD_IN_MEMORIES
                self._size += size - entry.size
                entry.size = size
            while self._size > self._capacity and len(self._entries) > 1:
                self._size -= self._entries.popitem(last=False)[1].size
