"""Carrying out a person's change: one transaction, and then any comparison that it calls for."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from memline.curation import corrections, rejudge
from memline.domain.memory import Memory, Origin
from memline.domain.records import Record
from memline.errors import ChangedError, InvalidInputError
from memline.recall import lookup
from memline.runtime.parts import Runtime
from memline.store.memories import lists, loader
from memline.store.memories.editor import Editor
from memline.store.transfer.project_move import rescope


def apply(
    runtime: Runtime,
    user: str,
    change: Callable[..., object],
    *memory_ids: str,
    versions: Collection[str] = (),
) -> Memory:
    """Call `change` with an editor and each memory's record, and return the first memory."""
    with _changing(runtime, user, *memory_ids, versions=versions) as (editor, records):
        change(editor, *records)
    return lookup.as_memory(runtime, records[0])


def edit(
    runtime: Runtime, user: str, memory_id: str, change: corrections.Amendment, versions: Collection[str]
) -> Memory:
    memory_id, event_id = lookup.get(runtime, user, memory_id).id, None
    if change.content:
        change = replace(change, vector=runtime.embedder.embed([change.content])[0].astype("<f4").tobytes())
        rejudge.warm_index(runtime, user)
    with _changing(runtime, user, memory_id, versions=versions) as (editor, [record]):
        runtime.check_embedding_model(editor.user.embedding_model)
        if (former := corrections.edit(editor, record, change)) is not None:
            event_id = rejudge.queue(runtime, editor, [record], Origin.EDIT, former)
    return _once_compared(runtime, user, record, event_id)


def restore(runtime: Runtime, user: str, memory_id: str, versions: Collection[str]) -> Memory:
    rejudge.warm_index(runtime, user)
    with _changing(runtime, user, memory_id, versions=versions) as (editor, [record]):
        corrections.restore(editor, record)
        event_id = rejudge.queue(runtime, editor, [record], Origin.RESTORE)
    return _once_compared(runtime, user, record, event_id)


def unmerge(runtime: Runtime, user: str, memory_id: str) -> list[Memory]:
    rejudge.warm_index(runtime, user)
    with _changing(runtime, user, memory_id) as (editor, [record]):
        parts, former = corrections.unmerge(editor, record, memory_id.strip().lower())
        event_id = rejudge.queue(runtime, editor, parts, Origin.EDIT, former)
    rejudge.finish(runtime, user, event_id)
    return [lookup.get(runtime, user, part.id) for part in parts]


def move(runtime: Runtime, user: str, memory_ids: list[str], project: str | None) -> list[Memory]:
    ids = list(dict.fromkeys(lookup.get(runtime, user, each).id for each in memory_ids))
    rejudge.warm_index(runtime, user)
    with _changing(runtime, user, *ids) as (editor, records):
        moving = corrections.part_from_scope(
            editor, [each for each in records if each.project != project], project
        )
        moved, _ = rescope(editor, moving, project, "it was moved to where the same words were")
        events = rejudge.queue_moved(runtime, editor, moved)
    rejudge.finish(runtime, user, *events)
    return [lookup.get(runtime, user, each) for each in ids]


def check_unchanged(editor: Editor, memory_ids: list[str], versions: Collection[str]) -> None:
    """With no versions, the caller does not mind."""
    if versions:
        stored = loader.records(editor.connection, editor.user.id, memory_ids)
        if {record.version for record in stored.values()} != set(versions):
            raise ChangedError("a memory has changed since it was read; read it again")


@contextmanager
def _changing(
    runtime: Runtime, user: str, *memory_ids: str, versions: Collection[str] = ()
) -> Iterator[tuple[Editor, list[Record]]]:
    with runtime.editing(user, actor="person", durable=True) as editor:
        ids = [lists.resolve(editor.connection, user, each) for each in memory_ids]
        check_unchanged(editor, ids, versions)
        records = editor.open(ids)
        if len(records) < len(memory_ids):
            raise InvalidInputError("both ids name the same memory; give two different ones")
        if any(record.is_request for record in records):
            raise InvalidInputError("that is a request to forget, and no memory; `memline forget` erases it")
        yield editor, records
        editor.save()


def _once_compared(runtime: Runtime, user: str, record: Record, event_id: int | None) -> Memory:
    if event_id is None:
        return lookup.as_memory(runtime, record)
    rejudge.finish(runtime, user, event_id)
    return lookup.get(runtime, user, record.id)
