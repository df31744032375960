"""Whether work is moving."""

from memline.runtime import Runtime
from memline.store import Connection, pauses, progress


def problems(connection: Connection, runtime: Runtime) -> list[str]:
    """What keeps pending events from finishing, in words for an operator."""
    backlog = progress.backlog(connection, runtime.clock())
    paused = {pause.reason: pause for stage, pause in pauses.current(connection).items() if stage in backlog}
    return [f"paused since {pause.since:%Y-%m-%d %H:%M} UTC: {reason}" for reason, pause in paused.items()]
