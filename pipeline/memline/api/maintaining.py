"""The lifecycle rules, and a person's review."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from memline.api.base import DEFAULT, Base, User, within
from memline.domain.memory import Memory, ReviewItem
from memline.domain.records import Record
from memline.errors import InvalidInputError
from memline.lifecycle.report import Maintenance
from memline.store.memories import lists
from memline.text.clock import parse_time

if TYPE_CHECKING:
    from memline.store.memories.editor import Editor

MAX_REVIEW_ITEMS = 1000


class Maintaining(Base):
    def maintain(self, now: datetime | str | None = None, *, dry_run: bool = False) -> Maintenance:
        """Run every lifecycle rule once, for all users, as if the time were `now`.

        A job that fails does not stop the others or raise: see the report's `errors`. With Claude,
        summaries cost money.
        """
        from memline.lifecycle import rounds

        return rounds.run_all(self._runtime, None if now is None else parse_time(now), dry_run=dry_run)

    def maintain_due(self, *, paid: bool = False) -> Maintenance:
        """Run the jobs whose interval has passed. It is one query when none has, so call it freely.

        Summaries by Claude are written only with `paid`.
        """
        from memline.lifecycle import rounds

        return rounds.run_due(self._runtime, paid=paid)

    def review_list(
        self, *, user: User = DEFAULT, project: str | None = None, limit: int = 20
    ) -> list[ReviewItem]:
        """What a person should look at now: unsure pairs, then doubtful memories, then stale ones."""
        from memline.lifecycle import review

        within("limit", limit, 1, MAX_REVIEW_ITEMS)
        return review.items(self._runtime, self._user(user), self._project(project), limit)

    def confirm(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """Record that an active memory was reviewed and is still true. A doubtful one becomes recallable."""
        from memline.lifecycle import review

        with self._reviewing(user, memory_id) as (editor, [record]):
            review.confirm(editor, record)
        return self._as_memory(record)

    def resolve_pair(self, memory_id: str, other_id: str, *, replaces: bool, user: User = DEFAULT) -> None:
        """Say that the newer of two memories replaces the older, or that both are true.

        The ids come in either order. The pair is not asked about again.
        """
        from memline.lifecycle import review

        with self._reviewing(user, memory_id, other_id) as (editor, records):
            if len(records) < 2:
                raise InvalidInputError("both ids name the same memory; give two different ones")
            (review.let_newer_replace if replaces else review.keep_both)(editor, *records)

    @contextmanager
    def _reviewing(self, user: User, *ids: str) -> Iterator[tuple["Editor", list[Record]]]:
        user = self._user(user)
        with self._runtime.editing(user, actor="person", durable=True) as editor:
            yield editor, editor.open([lists.resolve(editor.connection, user, each) for each in ids])
            editor.save()
