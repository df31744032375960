"""Publishing many conversations as one run, and accounting for each of them."""

import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from memline import draining
from memline.events import Conversation
from memline.importers import Failed, Found, Skipped
from memline.intake import Intake
from memline.runtime import Runtime
from memline.store import progress
from memline.store.progress import EventState, Selection
from memline.work import Outcome, Priority, State

_FAILURES_KEPT = 100


@dataclass(slots=True)
class Summary:
    read: int = 0
    known: int = 0
    new_messages: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    unreadable: list[Failed] = field(default_factory=list)
    events: dict[str, int] = field(default_factory=dict)
    failures: list[EventState] = field(default_factory=list)
    memories: Outcome = field(default_factory=Outcome)
    backends: list[str] = field(default_factory=list)


class Run:
    """`user` and `project` are for conversations that name none."""

    def __init__(
        self, runtime: Runtime, priority: Priority, *, user: str | None = None, project: str | None = None
    ) -> None:
        self._runtime = runtime
        self._priority = priority
        self._user = user
        self._project = project
        self._selection = Selection(run_id=secrets.token_hex(8))
        self._summary = Summary()

    def take(self, item: Found | Skipped | Failed) -> None:
        summary = self._summary
        if isinstance(item, Skipped):
            summary.skipped[item.reason] += 1
        elif isinstance(item, Failed):
            summary.unreadable.append(item)
        else:
            receipt = Intake(self._runtime, self._owned(item.conversation)).commit(
                self._priority, self._selection.run_id
            )
            summary.read += 1
            summary.known += not (receipt.new_messages or receipt.requeued)
            summary.new_messages += receipt.new_messages

    def finish(self, patience: float, on_progress: Callable[[dict[str, int]], None]) -> None:
        """Do the work, or wait for the workers. Without them, whatever else is pending gets done too."""
        selection = self._selection if self._runtime.broker else Selection()
        draining.drain(
            self._runtime, selection, patience=patience, on_tick=lambda: on_progress(self.counts())
        )

    def counts(self) -> dict[str, int]:
        with self._runtime.database.read() as connection:
            return progress.counts(connection, self._selection)

    def summary(self) -> Summary:
        summary, selection = self._summary, self._selection
        summary.events = self.counts()
        with self._runtime.database.read() as connection:
            summary.failures = progress.states(
                connection, selection, state=State.FAILED, limit=_FAILURES_KEPT
            )
            summary.memories = progress.outcome(connection, selection)
            summary.backends = progress.backends(connection, selection)
        return summary

    def _owned(self, conversation: Conversation) -> Conversation:
        owners = {"user": conversation.user or self._user, "project": conversation.project or self._project}
        return conversation.model_copy(update=owners)
