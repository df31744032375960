"""Carrying out a request to forget: in the store, then in this process, then in the store's files."""

from collections.abc import Collection
from dataclasses import replace

from memline.curation.transactions import check_unchanged
from memline.domain.records import Record
from memline.errors import InvalidInputError, NotFoundError
from memline.ingest.erasure import forget, wiper
from memline.ingest.erasure.forget import Erasure
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.erasure.owned_rows import Reach
from memline.store.memories import lists
from memline.store.memories.editor import Editor


def memories(runtime: Runtime, user: str, memory_ids: list[str], versions: Collection[str] = ()) -> Erasure:
    if not memory_ids:
        raise InvalidInputError("there is nothing to forget; give at least one memory's id")
    paraphrases = forget.paraphrases_of(runtime, user, memory_ids)
    with runtime.editing(user, actor="person", durable=True) as editor:
        ids = [lists.resolve(editor.connection, user, each) for each in memory_ids]
        check_unchanged(editor, ids, versions)
        records = editor.open(ids)
        erasure = forget.forget_memories(editor, _with_dependants(editor, records), paraphrases)
    return _wiped(runtime, user, erasure)


def within(
    runtime: Runtime, user: str, *, conversation_id: str | None = None, project: str | None = None
) -> Erasure:
    with runtime.database.read() as connection:
        was_erased = users.get(connection, user).id != user
    with runtime.editing(user, actor="person", durable=True) as editor:
        erasure = forget.forget_within(editor, Reach(conversation_id=conversation_id, project=project))
        # Taking an erased user's lock gave their rows the id back, which raising undoes.
        if erasure is None or was_erased:
            noun = "conversation" if project is None else "project"
            raise NotFoundError(f"this user has no {noun} by that name; `memline {noun}s` lists them")
    return _wiped(runtime, user, erasure)


def everything(runtime: Runtime, user: str) -> Erasure:
    with runtime.editing(user, actor="person", durable=True) as editor:
        if (erasure := forget.forget_user(editor)) is None:
            users.remove(editor.connection, user)
            return Erasure(memories=0, sources=0, events=0, remaining=[], found=False, wiped=True)
        users.hide_name(editor.connection, user)
    runtime.drop_cached(user)
    return _wiped(runtime, user, erasure)


def _with_dependants(editor: Editor, records: list[Record]) -> list[Record]:
    """The general memories whose sources they cite go too, and so does a request that meant only them."""
    going = editor.open(each.id for record in records for each in (record, *record.generals))
    requests = [other for record in going for _, other in editor.links(record) if other.is_request]
    spent = [each for each in requests if all(other in going for _, other in editor.links(each))]
    return editor.open(each.id for each in going + spent)


def _wiped(runtime: Runtime, user: str, erasure: Erasure) -> Erasure:
    runtime.drop_deleted(user)
    files = wiper.clear_files(runtime.database)
    wiped = files is wiper.Files.CLEAN and not erasure.doubtful_events
    return replace(erasure, wiped=wiped, wiping=files is wiper.Files.BEING_WIPED)
