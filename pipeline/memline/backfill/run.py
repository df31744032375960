"""Publishing many conversations as one run, and accounting for each of them."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING

from memline.domain.events import Conversation
from memline.domain.work import Outcome, Priority, State
from memline.importers.records import read_events
from memline.importers.results import Failed, Found, Result, Skipped
from memline.ingest import drain
from memline.ingest.erasure import history
from memline.ingest.erasure.echo_finder import EchoFinder, Unsaid
from memline.ingest.intake import Intake
from memline.ingest.message_times import dated
from memline.ingest.sweep import sweep
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.history import vectors
from memline.store.queue import progress, runs
from memline.store.queue.progress import EventState, Selection
from memline.text.words import storable

if TYPE_CHECKING:
    from memline.backends.llm.costs import Estimate

_FAILURES_KEPT = 100

Progress = Callable[[str, int, int], None]
"""Is told the phase (`checking`, `reading`, `remembering` or `embedding`), how much is done, and the total.

The first two count bytes, the third events, and the last history's excerpts.
"""


@dataclass(slots=True)
class Summary:
    read: int = 0
    known: int = 0
    """Conversations that had no new message."""
    resumed: int = 0
    """Those of the known ones that an earlier run left unfinished."""
    undated: int = 0
    """New conversations without a time, which come before all that have one."""
    new_messages: int = 0
    messages_kept: int = 0
    """Messages of either side that history gained."""
    skipped: Counter[str] = field(default_factory=Counter)
    unreadable: list[Failed] = field(default_factory=list)
    events: dict[str, int] = field(default_factory=lambda: dict.fromkeys(map(str, State), 0))
    at_cap: int = 0
    """Pending events that wait for a run with money left."""
    in_batches: int = 0
    """Pending events that are in a Message Batch, or wait for the next one."""
    troubles: list[str] = field(default_factory=list)
    """Why a batch could not be sent or fetched."""
    failures: list[EventState] = field(default_factory=list)
    memories: Outcome = field(default_factory=Outcome)
    backends: list[str] = field(default_factory=list)
    """Those that ran or, if none has yet, the one that this process is set to use."""
    estimate: "Estimate | None" = None
    cost: float = 0.0
    """US dollars spent, or reserved for batches that are out."""
    dry_run: bool = False

    def count(self, item: Skipped | Failed) -> None:
        if isinstance(item, Skipped):
            self.skipped[item.reason] += 1
        else:
            self.unreadable.append(Failed(storable(item.where), item.reason))

    def count_conversation(self, conversation: Conversation, *, new_messages: int, resumed: bool) -> None:
        self.read += 1
        self.new_messages += new_messages
        if new_messages:
            self.undated += conversation.completed_at is None and not conversation.messages[-1].at
        else:
            self.known += 1
            self.resumed += resumed


def owned(conversation: Conversation, user: str | None, project: str | None) -> Conversation:
    """`user` and `project` are for a conversation that names none."""
    owners = {"user": conversation.user or user, "project": conversation.project or project}
    return conversation.model_copy(update=owners)


@dataclass
class Run:
    runtime: Runtime
    priority: Priority
    user: str
    project: str | None
    again_through: int | None = None
    batch: bool = False
    free_only: bool = False
    """A conversation that has anything for the extractor is passed over."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    _summary: Summary = field(default_factory=Summary)
    _unsaid: defaultdict[str, list[Unsaid]] = field(default_factory=lambda: defaultdict(list), repr=False)

    def take(self, item: Result) -> None:
        if not isinstance(item, Found):
            self._summary.count(item)
            return
        conversation = owned(item.conversation, self.user, self.project)
        timed = dated(self.runtime, conversation, imported=self.priority is Priority.BACKFILL)
        intake = Intake(self.runtime, timed, again_through=self.again_through)
        resumed = bool(intake.unfinished(except_for=self.id))
        if self.free_only and (intake.new or resumed):
            return
        receipt = intake.commit(self.priority, self.id, batch=self.batch)
        self._summary.messages_kept += intake.messages_kept
        self._unsaid[intake.user_id] += intake.unsaid
        self._summary.count_conversation(conversation, new_messages=receipt.new_messages, resumed=resumed)

    def finish_reading(self) -> None:
        """What it took over from earlier runs now waits for neither their caps nor their batches."""
        runtime = self.runtime
        for user in filter(self._unsaid.get, self._unsaid):
            # A conversation that was read later may repeat what was forgotten in an earlier one.
            with runtime.database.write(durable=True) as connection:
                history.erase(connection, users.lock(connection, user), EchoFinder(self._unsaid[user]))
        with runtime.database.write() as connection:
            released = runs.finish_reading(connection, self.id, runtime.clock(), batch=self.batch)
        if (released or self._summary.messages_kept) and runtime.broker:
            sweep(runtime)

    def summary(self) -> Summary:
        return complete(self._summary, self.runtime, Selection(run_id=self.id))


def publish_file(
    runtime: Runtime,
    stream: IO[bytes],
    name: str,
    user: str,
    project: str | None,
    wait: bool,
    on_progress: Progress | None,
) -> Summary:
    run = Run(runtime, Priority.LIVE, user=user, project=project)
    for item in read_events(stream, name):
        run.take(item)
    run.finish_reading()
    if wait or not runtime.broker:
        work_through(runtime, Selection(run_id=run.id), drain.PATIENCE_SECONDS, on_progress)
    return run.summary()


def work_through(
    runtime: Runtime, selection: Selection, patience: float, on_progress: Progress | None
) -> None:
    """Do the work, or wait for the workers. Without them, whatever else is due gets done too."""

    to_embed = 0

    def tick() -> None:
        nonlocal to_embed
        if on_progress is None:
            return
        with runtime.database.read() as connection:
            counts = progress.counts(connection, selection)
            awaiting = 0 if counts["pending"] else vectors.awaiting(connection)
        if awaiting < to_embed:
            on_progress("embedding", to_embed - awaiting, to_embed)
        else:
            to_embed = awaiting
            on_progress("remembering", counts["done"] + counts["failed"], sum(counts.values()))

    tick()
    drain.drain(runtime, selection if runtime.broker else Selection(), patience=patience, on_tick=tick)


def complete(summary: Summary, runtime: Runtime, selection: Selection) -> Summary:
    """Add what the ledger says has become of the events."""
    with runtime.database.read() as connection:
        summary.events = progress.counts(connection, selection)
        summary.at_cap, summary.in_batches = runs.waiting(connection, selection)
        summary.failures = progress.states(connection, selection, state=State.FAILED, limit=_FAILURES_KEPT)
        summary.memories = progress.outcome(connection, selection)
        summary.backends = progress.backends(connection, selection) or [runtime.backend_name]
        summary.cost = runs.cost(connection, selection.run_id) if selection.run_id else 0.0
    return summary
