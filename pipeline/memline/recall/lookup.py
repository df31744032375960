"""Memories by id, in lists, and with what has happened to them."""

from contextlib import suppress

from memline.domain.memory import Change, LoggedChange, Memory, Status
from memline.domain.records import Record
from memline.domain.timeline import Expiry
from memline.errors import NotFoundError
from memline.recall.metadata import attached
from memline.recall.query import Query
from memline.runtime.parts import Runtime
from memline.store.memories import lists, loader

_LONGEST_LINEAGE = 40


def expiry(runtime: Runtime) -> Expiry:
    return runtime.timeline.expiry(runtime.clock())


def as_memory(runtime: Runtime, record: Record) -> Memory:
    if record.status is Status.ACTIVE and runtime.timeline.expired(record, runtime.clock()):
        record.status = Status.EXPIRED
    return record.as_memory()


def get(runtime: Runtime, user: str, memory_id: str) -> Memory:
    with runtime.database.read() as connection:
        found = loader.records(connection, user, [lists.resolve(connection, user, memory_id)])
    for record in found.values():
        return attached(runtime, user, [as_memory(runtime, record)])[0]
    raise NotFoundError("that memory has just been merged or forgotten")


def changes(runtime: Runtime, user: str, memory_id: str) -> list[Change]:
    with runtime.database.read() as connection:
        return lists.changes(connection, lists.resolve(connection, user, memory_id))


def changes_after(runtime: Runtime, user: str, number: int, limit: int) -> list[LoggedChange]:
    with runtime.database.read() as connection:
        return lists.changes_after(connection, user, number, limit)


def listed(
    runtime: Runtime, query: Query, status: Status | None, limit: int | None, offset: int
) -> list[Memory]:
    return _loaded(runtime, query.user, _ids(runtime, query, status, limit, offset))


def browse(
    runtime: Runtime,
    query: Query,
    status: Status | None,
    shown: slice,
    *,
    exact_project: bool,
    pinned: bool | None,
) -> tuple[list[Memory], int]:
    ids = _ids(runtime, query, status, exact_project=exact_project, pinned=pinned)
    if query.text and ids:
        from memline.recall.matches import matching

        ids = matching(runtime, query, ids)
    return _loaded(runtime, query.user, ids[shown]), len(ids)


def lineage(runtime: Runtime, user: str, memory_id: str) -> list[Memory]:
    memory = get(runtime, user, memory_id)
    found, waiting = {memory.id: memory}, [memory]
    while waiting:
        for change in changes(runtime, user, waiting.pop(0).id):
            other_id = change.other_id if change.action in ("superseded", "replaced") else None
            if other_id and other_id not in found and len(found) < _LONGEST_LINEAGE:
                with suppress(NotFoundError):
                    found[other_id] = get(runtime, user, other_id)
                    waiting.append(found[other_id])
    distinct = {each.id: each for each in found.values()}
    return sorted(distinct.values(), key=lambda each: each.said_at, reverse=True)


def _ids(
    runtime: Runtime,
    query: Query,
    status: Status | None,
    limit: int | None = None,
    offset: int = 0,
    *,
    exact_project: bool = False,
    pinned: bool | None = None,
) -> list[str]:
    with runtime.database.read() as connection:
        return lists.ids(
            connection,
            query.user,
            expiry=expiry(runtime),
            status=status,
            project=query.project,
            exact_project=exact_project,
            pinned=pinned,
            types=list(query.types),
            tags=list(query.tags),
            limit=limit,
            offset=offset,
        )


def _loaded(runtime: Runtime, user: str, ids: list[str]) -> list[Memory]:
    with runtime.database.read() as connection:
        records = loader.records(connection, user, ids)
    return attached(runtime, user, [as_memory(runtime, records[each]) for each in ids if each in records])
