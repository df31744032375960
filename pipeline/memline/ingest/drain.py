"""Working through the ledger in this process, or waiting while workers do."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from memline.domain.work import Stage
from memline.errors import UnavailableError
from memline.ingest.history import excerpt_vectors
from memline.ingest.sweep import correct_times
from memline.runtime.parts import Runtime
from memline.store.operations import heartbeats
from memline.store.queue import pauses, progress
from memline.store.queue.progress import EVERYTHING, Backlog, Selection

if TYPE_CHECKING:
    from memline.ingest.runner import Runner

# Long enough for every retry of an event, and for a short outage.
PATIENCE_SECONDS = 20
_BATCH = 16
_POLL_SECONDS = 0.1
_TICK_SECONDS = 0.25
WORKER_GRACE_SECONDS = 15


def drain(
    runtime: Runtime,
    selection: Selection = EVERYTHING,
    *,
    patience: float = 0,
    here: bool | None = None,
    on_tick: Callable[[], None] = lambda: None,
) -> None:
    """Return once the selected events have nothing left to do now.

    `patience` is how many seconds a retry or an outage is waited out. The work is done `here`
    unless there is a broker. Then it is the workers' alone, whose back end may not be this process's,
    and their absence raises `UnavailableError`. `on_tick` is called at least once a second.
    Unless one event is selected, history's vectors are made too, whenever no event is due.
    """
    here = runtime.broker is None if here is None else here
    began = time.monotonic()
    check_at, unserved = began + WORKER_GRACE_SECONDS, set[Stage]()
    correct_times(runtime)
    while True:
        now = runtime.clock()
        with runtime.database.read() as connection:
            backlog = progress.backlog(connection, now, selection)
            paused = pauses.current(connection)
        events = any(
            _worth_waiting(each, paused.get(stage), now, patience) for stage, each in backlog.items()
        )
        vectors = selection.event_id is None and excerpt_vectors.are_due(runtime, or_taken=not here)
        if not (events or vectors):
            return
        if not here and time.monotonic() >= check_at:
            unserved = _check_workers(runtime, {*backlog, *[Stage.EMBED] * vectors}, unserved)
            check_at = time.monotonic() + WORKER_GRACE_SECONDS
        if here and any(each.leased for each in backlog.values()):
            _runner(runtime).leases.take_from_the_dead()
        if here and events and _work(runtime, backlog, selection.event_id, on_tick):
            correct_times(runtime)
            continue
        embedded = here and vectors and excerpt_vectors.embed_some(runtime)
        on_tick()
        if not embedded:
            # Each look reads all that is pending, so a long wait for the workers looks less often.
            time.sleep(_POLL_SECONDS if here else min(_POLL_SECONDS + (time.monotonic() - began) / 50, 1))
            correct_times(runtime)


def _runner(runtime: Runtime) -> "Runner":
    """Imported only when there is work, since every hook and command imports this module."""
    from memline.ingest.runner import Runner

    return runtime.once(Runner)


def _check_workers(runtime: Runtime, waiting: set[Stage], unserved_before: set[Stage]) -> set[Stage]:
    """The waiting stages that no worker takes. A restart is waited out, so only a second miss raises."""
    from memline.telemetry.logs import log

    with runtime.database.read() as connection:
        running = heartbeats.running(connection, runtime.clock())
    unserved = {stage for stage in waiting if not any(stage in process.queues for process in running)}
    if still := unserved & unserved_before:
        raise UnavailableError(
            f"no worker is running for {', '.join(sorted(still))}; the events are kept, "
            "and are finished once Redis, `memline worker` and `memline beat` run"
        )
    if unserved:
        log.warning("no worker is running; start `memline worker` and `memline beat`")
    elif not any(process.role == "beat" for process in running):
        log.warning("still waiting, and nothing wakes the workers for a retry; start `memline beat`")
    return unserved


def _worth_waiting(backlog: Backlog, pause: pauses.Pause | None, now: datetime, patience: float) -> bool:
    if backlog.leased:
        return True
    wait = timedelta(seconds=patience)
    if pause and pause.until > now and pause.until > pause.since + wait:
        return False
    return backlog.next_due_at <= now + wait


def _work(
    runtime: Runtime, backlog: dict[Stage, Backlog], event_id: int | None, on_tick: Callable[[], None]
) -> bool:
    """Run stages until none has a due row. Calls to a service run side by side."""
    runner, stop = _runner(runtime), threading.Event()
    width = runtime.settings.concurrency if runtime.backend_kind.remote else 1
    rows = sum(each.rows for each in backlog.values())

    def run(after_step: Callable[[], None], *, alone: bool = False) -> bool:
        """A row that is `alone` is followed from stage to stage, with no look at the empty ones."""
        # Later stages first: that finishes events, and lets each one see those before it.
        worked, likely = False, set(backlog if alone else Stage)
        while likely and not stop.is_set():
            stage = max(likely, key=list(Stage).index)
            due = runner.step(stage, limit=_BATCH, event_id=event_id, onward=[*Stage] if alone else ())
            if alone or not due:
                likely.remove(stage)
            likely.update(filter(None, due))
            worked |= bool(due)
            after_step()
        return worked

    try:
        if width == 1 or (rows == 1 and event_id is not None):
            return run(_throttled(on_tick), alone=rows == 1)
        newest = _newest_event(runtime)
        threads = [_in_thread(lambda: run(lambda: None, alone=rows == 1)) for _ in range(min(width, rows))]
        while busy := wait(threads, _TICK_SECONDS).not_done:
            on_tick()
            # What is published meanwhile gets a thread each, and does not queue behind a slow call.
            before, newest = newest, _newest_event(runtime)
            threads += [
                _in_thread(lambda: run(lambda: None)) for _ in range(min(newest - before, width - len(busy)))
            ]
        return any([thread.result() for thread in threads])  # noqa: C419 - every thread's error is raised
    except KeyboardInterrupt:
        stop.set()
        runner.leases.give_back()
        raise


def _newest_event(runtime: Runtime) -> int:
    with runtime.database.read() as connection:
        return progress.last_event_id(connection)


def _in_thread(work: Callable[[], bool]) -> Future[bool]:
    """Unlike a pool's thread, a daemon does not make Ctrl-C wait for a call in flight."""
    future: Future[bool] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again by `result`
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _throttled(tick: Callable[[], None]) -> Callable[[], None]:
    last = time.monotonic()

    def throttled() -> None:
        nonlocal last
        if time.monotonic() - last >= _TICK_SECONDS:
            last = time.monotonic()
            tick()

    return throttled
