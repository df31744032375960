"""Correcting memories."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memline.api.base import DEFAULT, Base, User, choice
from memline.api.publishing import given_tags, statement
from memline.curation import corrections
from memline.domain.memory import Memory, MemoryType, Origin
from memline.domain.records import Record
from memline.errors import InvalidInputError, NotFoundError
from memline.ingest import drain
from memline.store.memories import lists, loader
from memline.store.memories.editor import Editor
from memline.store.queue.progress import Selection


class Curating(Base):
    def edit(
        self,
        memory_id: str,
        *,
        content: str | None = None,
        type: str | None = None,
        tags: Iterable[str] | None = None,
        reason: str | None = None,
        user: User = DEFAULT,
    ) -> Memory:
        """Change a memory's text, type, tags or reason (`""` removes it). It then counts as said now.

        New text is compared with its neighbours, so it may supersede one or merge with one. If the
        judge is away, the edit stands and the comparison waits in the ledger.
        """
        from memline.curation import rejudge

        runtime, user = self._runtime, self._user(user)
        if all(each is None for each in (content, type, tags, reason)):
            raise InvalidInputError("there is nothing to change; give new text, a type, tags or a reason")
        content = None if content is None else statement(content)
        kind = None if type is None else choice(MemoryType, type)
        tags = None if tags is None else given_tags(tags)
        reason = reason and reason.strip() and statement(reason)
        memory_id, vector, event_id = self._current(memory_id, user).id, None, None
        if content:
            vector = runtime.embedder.embed([content])[0].astype("<f4").tobytes()
            rejudge.warm_index(runtime, user)
        change = corrections.Edit(content=content, vector=vector, type=kind, tags=tags, reason=reason)
        with self._changing(memory_id, user) as (editor, record):
            runtime.check_embedding_model(editor.user.embedding_model)
            if (former := corrections.edit(editor, record, change)) is not None:
                event_id = rejudge.queue(runtime, editor, record, Origin.EDIT, former)
        return self._once_compared(record, user, event_id)

    def pin(self, memory_id: str, *, pinned: bool = True, user: User = DEFAULT) -> Memory:
        """Exempt a memory from expiry, downgrading and pruning. A later reversal still supersedes it."""
        with self._changing(memory_id, self._user(user)) as (editor, record):
            corrections.pin(editor, record, bool(pinned))
        return self._as_memory(record)

    def promote(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """Make a temporary memory a decision, even one that has expired."""
        with self._changing(memory_id, self._user(user)) as (editor, record):
            corrections.promote(editor, record)
        return self._as_memory(record)

    def restore(self, memory_id: str, *, user: User = DEFAULT) -> Memory:
        """Make a superseded, expired or archived memory current. What had replaced it is superseded."""
        from memline.curation import rejudge

        user = self._user(user)
        rejudge.warm_index(self._runtime, user)
        with self._changing(memory_id, user) as (editor, record):
            corrections.restore(editor, record)
            event_id = rejudge.queue(self._runtime, editor, record, Origin.RESTORE)
        return self._once_compared(record, user, event_id)

    def merge(self, memory_id: str, other_id: str, *, user: User = DEFAULT) -> Memory:
        """Make two memories of one scope into one, in the first one's words. Both ids go on naming it."""
        with self._changing(memory_id, self._user(user)) as (editor, record):
            corrections.merge(editor, record, _opened(editor, other_id))
        return self._as_memory(record)

    @contextmanager
    def _changing(self, memory_id: str, user: str) -> Iterator[tuple[Editor, Record]]:
        with self._runtime.editing(user, actor="person", durable=True) as editor:
            yield editor, _opened(editor, memory_id)
            editor.save()

    def _current(self, memory_id: str, user: str) -> Record:
        with self._runtime.database.read() as connection:
            found = loader.records(connection, user, [lists.resolve(connection, user, memory_id)])
        for record in found.values():
            return record
        raise NotFoundError("that memory has just been merged or forgotten")

    def _once_compared(self, record: Record, user: str, event_id: int | None) -> Memory:
        if event_id is None:
            return self._as_memory(record)
        drain.drain(self._runtime, Selection(user=user, event_id=event_id), here=True)
        return self._as_memory(self._current(record.id, user))


def _opened(editor: Editor, memory_id: str) -> Record:
    [record] = editor.open([lists.resolve(editor.connection, editor.user.id, memory_id)])
    return record
