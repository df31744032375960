"""Following events, and giving failed and waiting ones another try."""

from collections.abc import Iterable

from memline.domain.work import Stage, State
from memline.errors import InvalidInputError, NotFoundError
from memline.ingest.sweep import sweep
from memline.runtime.parts import Runtime
from memline.store.queue import ledger, pauses, progress
from memline.store.queue.progress import EventState, Selection

_LARGEST_ID = 2**63 - 1


def events(runtime: Runtime, user: str | None, state: State | None, limit: int) -> list[EventState]:
    with runtime.database.read() as connection:
        return progress.states(connection, Selection(user=user), state=state, limit=limit)


def event(runtime: Runtime, user: str | None, event_id: int) -> EventState:
    if 0 < event_id <= _LARGEST_ID:
        with runtime.database.read() as connection:
            for found in progress.states(connection, Selection(user=user, event_id=event_id)):
                return found
    raise NotFoundError(f"there is no event {event_id}")


def failed(runtime: Runtime, user: str | None, event_ids: Iterable[int] | None) -> int:
    ids = None if event_ids is None else [event(runtime, user, each).id for each in event_ids]
    with runtime.database.write(durable=True) as connection:
        queued = {each for each, _ in ledger.requeue(connection, runtime.clock(), user=user, event_ids=ids)}
        if stuck := sorted(set(ids or ()) - queued):
            raise InvalidInputError(
                f"event {stuck[0]} has not failed, or was invalid and holds nothing to retry"
            )
    if ids is None and user is None:
        end_waits(runtime)
    if runtime.broker:
        sweep(runtime)
    return len(queued)


def dismiss(runtime: Runtime, user: str | None, event_ids: Iterable[int] | None) -> int:
    ids = None if event_ids is None else [event(runtime, user, each).id for each in event_ids]
    with runtime.database.write(durable=True) as connection:
        removed = ledger.remove_refused(connection, user, ids)
        if kept := sorted(set(ids or ()) - removed):
            raise InvalidInputError(f"event {kept[0]} was accepted, so it cannot be dismissed")
    return len(removed)


def end_waits(runtime: Runtime) -> None:
    with runtime.database.write() as connection:
        pauses.end(connection, [*Stage])
        ledger.hasten(connection, runtime.clock())
