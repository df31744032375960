"""How the pipeline stands, for `status`."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from memline.config.choice import LOCAL, Choice, saved_choice
from memline.config.home import saved_settings
from memline.domain.work import Stage, State
from memline.monitoring.health import problems
from memline.recall import lookup
from memline.runtime.parts import Runtime
from memline.store import spend
from memline.store.history import reader, vectors
from memline.store.memories import lists
from memline.store.queue import pauses, progress, runs
from memline.store.queue.progress import EventState, Selection
from memline.store.spend import Spend
from memline.telemetry import hook_log
from memline.telemetry.hook_log import HookFailure

_FAILURES_SHOWN = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """How the pipeline stands. It is healthy while there are no `problems`."""

    events: dict[str, int]
    stages: dict[str, int]
    at_cap: int
    """Pending events whose backfill has reached its cap."""
    in_batches: int
    """Pending events that are in a Message Batch, or wait for the next one."""
    memories: dict[str, int]
    history: dict[str, int]
    """Its `conversations` and `messages`, and the excerpts that are `awaiting_vectors`."""
    failures: list[EventState]
    hook_failures: list[HookFailure]
    backend: str
    hooks_use: str
    """In words, what reads the text of hooks and the MCP server, whatever this process would use."""
    mode: str
    store: str
    spend_today: Spend
    spend: Spend
    healthy: bool
    problems: list[str]


def report(runtime: Runtime, user: str | None) -> Report:
    now, selection = runtime.clock(), Selection(user=user)
    with runtime.database.read() as connection:
        statuses: Counter[str] = Counter()
        for (status, _), count in lists.counts(connection, selection.user, lookup.expiry(runtime)).items():
            statuses[status] += count
        backlog = progress.backlog(connection, now, selection)
        at_cap, in_batches = runs.waiting(connection, selection)
        trouble = problems(connection, runtime)
        return Report(
            events=progress.counts(connection, selection),
            stages={stage.value: backlog[stage].rows for stage in Stage if stage in backlog},
            at_cap=at_cap,
            in_batches=in_batches,
            memories=dict(sorted(statuses.items())),
            history=reader.size(connection, user) | {"awaiting_vectors": vectors.awaiting(connection, user)},
            failures=progress.states(connection, selection, state=State.FAILED, limit=_FAILURES_SHOWN),
            # They name this machine's files, so a report on one user leaves them out.
            hook_failures=hook_log.recent(runtime.settings.home, now) if user is None else [],
            backend=runtime.backend_name,
            hooks_use=_hooks_use(runtime.settings.home) if user is None else "",
            mode="workers" if runtime.settings.broker_url else "embedded",
            store=runtime.database.name,
            spend_today=spend.spent(connection, spend.start_of_day(now)),
            spend=spend.spent(connection),
            healthy=not trouble,
            problems=trouble,
        )


def pause_reasons(runtime: Runtime) -> list[str]:
    with runtime.database.read() as connection:
        if not (paused := pauses.current(connection)):
            return []
        backlog = progress.backlog(connection, runtime.clock())
    return sorted({pause.reason for stage, pause in paused.items() if stage in backlog})


def _hooks_use(home: Path) -> str:
    saved, choice = saved_settings(home), saved_choice(home) or Choice()
    workers = saved.get("broker_url") or "MEMLINE_BROKER_URL" in choice.variables
    if saved.get("extractor") == LOCAL:
        choice = Choice()
    elif "daily_spend_limit" in saved:
        limit = min(choice.daily_limit, float(saved["daily_spend_limit"]))
        choice = replace(choice, daily_limit=limit)
    return f"the workers' back end, and here {choice.describe()}" if workers else choice.describe()
