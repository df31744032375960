"""Making up for lost messages, dead workers, waits that have ended and clocks that were wrong."""

from memline.domain.work import Stage
from memline.ingest.history import excerpt_vectors
from memline.runtime.parts import Runtime
from memline.store.queue import misdated, pauses, progress

_MOST_PER_STAGE = 2000
# A worker that has embedded some of history's excerpts wakes the next, so a few messages are enough.
_EMBEDDING_AT_ONCE = 2


def sweep(runtime: Runtime) -> int:
    """Top each queue up to the number of rows that are due, so that idle workers cause no flood."""
    correct_times(runtime)
    now = runtime.clock()
    with runtime.database.read() as connection:
        backlog = progress.backlog(connection, now)
        paused = {stage for stage, pause in pauses.current(connection).items() if pause.until > now}
    due = {stage: each.due for stage, each in backlog.items() if each.due and stage not in paused}
    if Stage.EMBED not in due and excerpt_vectors.are_due(runtime):
        due[Stage.EMBED] = _EMBEDDING_AT_ONCE
    if not due or runtime.broker is None or (waiting := runtime.broker.waiting()) is None:
        return 0
    missing = [stage for stage in due for _ in range(min(due[stage] - waiting[stage], _MOST_PER_STAGE))]
    return len(missing) if runtime.broker.wake(missing) else 0


def correct_times(runtime: Runtime) -> None:
    """Bring back to the present whatever a clock that was ahead has left waiting. Usually one read."""
    with runtime.database.read() as connection:
        if not misdated.kinds(connection, runtime.clock(), runtime.settings):
            return
    with runtime.database.write() as connection:
        misdated.correct(connection, runtime.clock(), runtime.settings)
