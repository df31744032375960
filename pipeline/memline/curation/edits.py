"""Carrying out a person's change: one transaction, and then any comparison that it calls for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from memline.curation import corrections, rejudge
from memline.domain.memory import Memory, Origin
from memline.domain.records import Record
from memline.errors import InvalidInputError
from memline.ingest.drain import drain
from memline.recall import lookup
from memline.runtime.parts import Runtime
from memline.store.memories import lists
from memline.store.memories.editor import Editor
from memline.store.queue.progress import Selection


def apply(runtime: Runtime, user: str, change: Callable[..., object], *memory_ids: str) -> Memory:
    """Call `change` with an editor and each memory's record, and return the first memory."""
    with _changing(runtime, user, *memory_ids) as (editor, records):
        change(editor, *records)
    return lookup.as_memory(runtime, records[0])


def edit(runtime: Runtime, user: str, memory_id: str, change: corrections.Edit) -> Memory:
    memory_id, event_id = lookup.get(runtime, user, memory_id).id, None
    if change.content:
        change = replace(change, vector=runtime.embedder.embed([change.content])[0].astype("<f4").tobytes())
        rejudge.warm_index(runtime, user)
    with _changing(runtime, user, memory_id) as (editor, [record]):
        runtime.check_embedding_model(editor.user.embedding_model)
        if (former := corrections.edit(editor, record, change)) is not None:
            event_id = rejudge.queue(runtime, editor, [record], Origin.EDIT, former)
    return _once_compared(runtime, user, record, event_id)


def restore(runtime: Runtime, user: str, memory_id: str) -> Memory:
    rejudge.warm_index(runtime, user)
    with _changing(runtime, user, memory_id) as (editor, [record]):
        corrections.restore(editor, record)
        event_id = rejudge.queue(runtime, editor, [record], Origin.RESTORE)
    return _once_compared(runtime, user, record, event_id)


def unmerge(runtime: Runtime, user: str, memory_id: str) -> list[Memory]:
    rejudge.warm_index(runtime, user)
    with _changing(runtime, user, memory_id) as (editor, [record]):
        parts, former = corrections.unmerge(editor, record, memory_id.strip().lower())
        event_id = rejudge.queue(runtime, editor, parts, Origin.EDIT, former)
    _once_compared(runtime, user, record, event_id)
    return [lookup.get(runtime, user, part.id) for part in parts]


@contextmanager
def _changing(runtime: Runtime, user: str, *memory_ids: str) -> Iterator[tuple[Editor, list[Record]]]:
    with runtime.editing(user, actor="person", durable=True) as editor:
        records = editor.open([lists.resolve(editor.connection, user, each) for each in memory_ids])
        if len(records) < len(memory_ids):
            raise InvalidInputError("both ids name the same memory; give two different ones")
        if any(record.is_request for record in records):
            raise InvalidInputError("that is a request to forget, and no memory; `memline forget` erases it")
        yield editor, records
        editor.save()


def _once_compared(runtime: Runtime, user: str, record: Record, event_id: int | None) -> Memory:
    if event_id is None:
        return lookup.as_memory(runtime, record)
    drain(runtime, Selection(user=user, event_id=event_id), here=True)
    return lookup.get(runtime, user, record.id)
