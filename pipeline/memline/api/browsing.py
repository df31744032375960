"""What a person needs to look through their memories. The review page uses it."""

from collections.abc import Sequence
from contextlib import suppress

from memline.api.reading import Reading
from memline.domain.memory import Memory, MemoryType, Status
from memline.errors import NotFoundError
from memline.store.memories import lists, loader, substring
from memline.text.words import normalise_tags, storable

_RECALLED = 25
_SEARCH_WORDS = 16
_WORD_LENGTH = 200
_LONGEST_LINEAGE = 40


class Browsing(Reading):
    def _browse(
        self,
        query: str,
        *,
        user: str,
        project: str | None,
        status: Status | None,
        types: Sequence[MemoryType],
        tags: Sequence[str],
        shown: slice,
    ) -> tuple[list[Memory], int]:
        """Some of the matching memories, and how many match.

        Recall finds only what is current, so its hits are followed by whatever holds the query's words.
        """
        with self._runtime.database.read() as connection:
            ids = lists.ids(
                connection,
                user,
                expiry=self._expiry(),
                status=status,
                project=self._project(project),
                types=types,
                tags=normalise_tags(tags),
            )
            words = [word[:_WORD_LENGTH] for word in storable(query).split()[:_SEARCH_WORDS]]
            holding = substring.containing(connection, user, words) if words else set()
        if words:
            hits = self.recall(
                query,
                user=user,
                project=project,
                limit=_RECALLED,
                touch=False,
                types=types,
                tags=tags,
                min_confidence=0,
            )
            recalled = [hit.memory.id for hit in hits] if status in (None, Status.ACTIVE) else []
            ids = list(dict.fromkeys(recalled + [each for each in ids if each in holding]))
        with self._runtime.database.read() as connection:
            records = loader.records(connection, user, ids[shown])
        return [self._as_memory(records[each]) for each in ids[shown] if each in records], len(ids)

    def _projects(self, user: str) -> list[str]:
        with self._runtime.database.read() as connection:
            return substring.projects(connection, user)

    def _lineage(self, memory: Memory, *, user: str) -> list[Memory]:
        """The memory with those that it replaced or was replaced by, and theirs, most recently said first."""
        found, waiting = {memory.id: memory}, [memory]
        while waiting:
            for change in self.history(waiting.pop(0).id, user=user):
                other_id = change.other_id if change.action in ("superseded", "replaced") else None
                if other_id and other_id not in found and len(found) < _LONGEST_LINEAGE:
                    with suppress(NotFoundError):
                        found[other_id] = self.get(other_id, user=user)
                        waiting.append(found[other_id])
        distinct = {each.id: each for each in found.values()}
        return sorted(distinct.values(), key=lambda each: each.said_at, reverse=True)
