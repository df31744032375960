"""Getting memories out."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from memline.api.base import DEFAULT, Base, User, choice, several, within
from memline.domain.memory import Change, Hit, Memory, MemoryType, Status
from memline.errors import NotFoundError, StoreError
from memline.recall.hits import find
from memline.recall.query import MAX_QUERY_CHARACTERS, Query
from memline.store.memories import lists, loader
from memline.telemetry.metrics import RECALL_SECONDS
from memline.text.clock import parse_time
from memline.text.words import normalise_tags, storable

MAX_HITS = 1000


class Reading(Base):
    def recall(
        self,
        query: str,
        *,
        user: User = DEFAULT,
        project: str | None = None,
        limit: int = 8,
        as_of: datetime | str | None = None,
        touch: bool = True,
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        min_confidence: float | None = None,
        keywords_only: bool = False,
    ) -> list[Hit]:
        """The current memories that bear on a question, best first, and none if nothing does.

        `as_of` gives what was current at that time. `touch=False` leaves last-use times alone. A
        memory needs one of `types` and one of `tags`. `keywords_only` loads no model.
        """
        within("limit", limit, 1, MAX_HITS)
        min_confidence = self.settings.min_confidence if min_confidence is None else min_confidence
        within("min_confidence", min_confidence, 0, 1)
        asked = Query(
            text=storable(query[:MAX_QUERY_CHARACTERS]).strip(),
            user=self._user(user),
            project=self._project(project),
            now=self._runtime.clock(),
            timezone=self.settings.timezone,
            as_of=None if as_of is None else parse_time(as_of),
            limit=limit,
            min_confidence=min_confidence,
            types=frozenset(choice(MemoryType, each) for each in several(types)),
            tags=frozenset(normalise_tags(several(tags))),
        )
        hits = self._search(asked, keywords_only)
        if touch and hits:
            # A store that cannot be written costs the record of a use, not the answer.
            with suppress(StoreError), self._runtime.database.write() as connection:
                lists.touch(connection, [hit.memory.id for hit in hits], asked.now)
        return hits

    def memories(
        self,
        *,
        user: User = DEFAULT,
        project: str | None = None,
        status: str | None = "active",
        types: Iterable[str] = (),
        tags: Iterable[str] = (),
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Memory]:
        """A user's memories, most recently said first. `status=None` gives every status.

        With a project, they are that project's and the user-wide ones.
        """
        user = self._user(user)
        within("limit", limit or 0, 0, 2**31 - 1)
        within("offset", offset, 0, 2**31 - 1)
        with self._runtime.database.read() as connection:
            ids = lists.ids(
                connection,
                user,
                expiry=self._expiry(),
                status=None if status is None else choice(Status, status),
                project=self._project(project),
                types=[choice(MemoryType, each) for each in several(types)],
                tags=normalise_tags(several(tags)),
                limit=limit,
                offset=offset,
            )
            records = loader.records(connection, user, ids)
        return [self._as_memory(records[each]) for each in ids if each in records]

    def get(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """One memory, by its id or a unique start of it. Another user's is not found."""
        user = self._user(user)
        with self._runtime.database.read() as connection:
            for record in loader.records(
                connection, user, [lists.resolve(connection, user, memory_id)]
            ).values():
                return self._as_memory(record)
        raise NotFoundError("that memory has just been merged or forgotten")

    def history(self, memory_id: str, *, user: User = DEFAULT) -> list[Change]:
        """What has happened to a memory, oldest first."""
        with self._runtime.database.read() as connection:
            return lists.changes(connection, lists.resolve(connection, self._user(user), memory_id))

    def _search(self, query: Query, keywords_only: bool) -> list[Hit]:
        began = time.perf_counter()
        hits = find(self._runtime, query, keywords_only)
        self._runtime.recorder.observe(RECALL_SECONDS, time.perf_counter() - began)
        return hits
