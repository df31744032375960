"""Whether work is moving."""

from collections.abc import Container, Mapping
from datetime import timedelta

from memline.domain.work import Stage
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.operations import heartbeats, measures, writability
from memline.store.queue import misdated, pauses, progress
from memline.store.queue.progress import Backlog
from memline.telemetry.metrics import STAGE_MOVED

_AHEAD = "some {} are dated in the future; check every machine's clock, and `memline retry` corrects them"


def problems(connection: Connection, runtime: Runtime) -> list[str]:
    """What keeps pending events from finishing, in words for an operator."""
    backlog = progress.backlog(connection, runtime.clock())
    paused = {stage: pause for stage, pause in pauses.current(connection).items() if stage in backlog}
    reasons = {pause.reason: pause for pause in paused.values()}
    ahead = misdated.kinds(connection, runtime.clock(), runtime.settings)
    return [
        *filter(None, [writability.obstacle(connection)]),
        *([_AHEAD.format(", ".join(ahead))] if ahead else []),
        *(f"paused since {pause.since:%Y-%m-%d %H:%M} UTC: {reason}" for reason, pause in reasons.items()),
        *(
            f"stalled at {stage}, with work due since {backlog[stage].next_due_at:%Y-%m-%d %H:%M} UTC: "
            + _mend(connection, runtime, stage)
            for stage in stalled(connection, runtime, backlog, paused)
        ),
    ]


def stalled(
    connection: Connection, runtime: Runtime, backlog: Mapping[Stage, Backlog], paused: Container[str]
) -> list[Stage]:
    """The stages that have long had due rows and dealt with none. A row in a Message Batch is not due.

    Holding a lease is not progress, since a process whose work hangs goes on renewing it.
    """
    cutoff = runtime.clock() - timedelta(seconds=runtime.settings.stall_seconds)
    overdue = [s for s in Stage if s in backlog and s not in paused and backlog[s].next_due_at <= cutoff]
    if not overdue:
        return []
    marks = measures.read(connection, STAGE_MOVED.name)
    present = runtime.clock() + misdated.SKEW
    moving = {series.labels for series, at in marks.items() if cutoff.timestamp() < at <= present.timestamp()}
    still = [stage for stage in overdue if stage not in moving]
    # An embedded run leaves no marks. It takes every stage, so any event that it finishes will do.
    if (
        still
        and not runtime.settings.broker_url
        and measures.any_finished_between(connection, cutoff, present)
    ):
        return []
    return still


def _mend(connection: Connection, runtime: Runtime, stage: Stage) -> str:
    if not runtime.settings.broker_url:
        return (
            "nothing is working on it; `memline retry` finishes it, and `Memline(background=True)` keeps up"
        )
    running = heartbeats.running(connection, runtime.clock())
    if not any(stage in process.queues for process in running):
        return f"no worker takes its queue; check Redis, and start `memline worker --stage {stage}`"
    if not any(process.role == "beat" for process in running):
        return "nothing wakes its workers; start `memline beat`"
    return "its workers are running but finish nothing; run `memline doctor`, and read their logs"
