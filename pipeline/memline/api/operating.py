"""Watching the pipeline, and giving failed events another try."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from memline.api.base import Base, choice, within
from memline.config.choice import LOCAL, Choice, saved_choice
from memline.config.home import saved_settings
from memline.domain.work import Stage, State
from memline.errors import InvalidInputError, NotFoundError
from memline.monitoring.health import problems
from memline.store.memories import lists
from memline.store.operations import spend
from memline.store.operations.spend import Spend
from memline.store.queue import ledger, pauses, progress, runs
from memline.store.queue.progress import EventState, Selection
from memline.telemetry import hook_log
from memline.telemetry.hook_log import HookFailure

_LARGEST_ID = 2**63 - 1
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


class Operating(Base):
    def status(self, *, user: str | None = None) -> Report:
        """Events and memories of one user or, by default, of all. Spend and health are the store's."""
        runtime, now = self._runtime, self._runtime.clock()
        selection = Selection(user=None if user is None else self._user(user))
        with runtime.database.read() as connection:
            statuses: Counter[str] = Counter()
            for (status, _), count in lists.counts(connection, selection.user, self._expiry()).items():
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
                failures=progress.states(connection, selection, state=State.FAILED, limit=_FAILURES_SHOWN),
                # They name this machine's files, so a report on one user leaves them out.
                hook_failures=hook_log.recent(self.settings.home, now) if user is None else [],
                backend=runtime.backend_name,
                hooks_use=self._hooks_use() if user is None else "",
                mode="workers" if self.settings.broker_url else "embedded",
                store=runtime.database.name,
                spend_today=spend.spent(connection, spend.start_of_day(now)),
                spend=spend.spent(connection),
                healthy=not trouble,
                problems=trouble,
            )

    def pauses(self) -> list[str]:
        """Why pending events are waiting on a service, such as a rejected key or the daily limit."""
        with self._runtime.database.read() as connection:
            if not (paused := pauses.current(connection)):
                return []
            backlog = progress.backlog(connection, self._runtime.clock())
        return sorted({pause.reason for stage, pause in paused.items() if stage in backlog})

    def resume(self) -> None:
        """End every wait, once its cause is mended. Failed events stay failed."""
        with self._runtime.database.write() as connection:
            pauses.end(connection, [*Stage])
            ledger.hasten(connection, self._runtime.clock())

    def _hooks_use(self) -> str:
        saved, choice = saved_settings(self.settings.home), saved_choice(self.settings.home) or Choice()
        workers = saved.get("broker_url") or "MEMLINE_BROKER_URL" in choice.variables
        if saved.get("extractor") == LOCAL:
            choice = Choice()
        elif "daily_spend_limit" in saved:
            limit = min(choice.daily_limit, float(saved["daily_spend_limit"]))
            choice = replace(choice, daily_limit=limit)
        return f"the workers' back end, and here {choice.describe()}" if workers else choice.describe()

    def event(self, event_id: int, *, user: str | None = None) -> EventState:
        """How far an event has come. With `user`, another user's event is not found."""
        if 0 < event_id <= _LARGEST_ID:
            with self._runtime.database.read() as connection:
                for found in progress.states(
                    connection, Selection(user=user and self._user(user), event_id=event_id)
                ):
                    return found
        raise NotFoundError(f"there is no event {event_id}")

    def events(
        self, *, user: str | None = None, state: str | None = None, limit: int = 100
    ) -> list[EventState]:
        """The newest events of one user or, by default, of all."""
        within("limit", limit, 1, 1000)
        selection = Selection(user=None if user is None else self._user(user))
        with self._runtime.database.read() as connection:
            return progress.states(
                connection, selection, state=choice(State, state) if state else None, limit=limit
            )

    def retry(self, event_ids: Iterable[int] | None = None, *, user: str | None = None) -> int:
        """Queue failed events again, and return how many. With no ids or user, also end every wait."""
        runtime, now = self._runtime, self._runtime.clock()
        user = None if user is None else self._user(user)
        ids = None if event_ids is None else [self.event(each, user=user).id for each in event_ids]
        with runtime.database.write(durable=True) as connection:
            requeued = ledger.requeue(connection, now, user=user, event_ids=ids)
            if stuck := sorted(set(ids or ()) - {event_id for event_id, _ in requeued}):
                raise InvalidInputError(
                    f"event {stuck[0]} has not failed, or was invalid and holds nothing to retry"
                )
            if ids is None and user is None:
                pauses.end(connection, [*Stage])
                ledger.hasten(connection, now)
        if runtime.broker:
            from memline.ingest.sweep import sweep

            sweep(runtime)
        return len({event_id for event_id, _ in requeued})
