"""A backfill from start to end: look ahead and estimate, store, then process."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from memline.backends.llm.costs import Estimate, estimate
from memline.backends.registry import KINDS, BackendKind
from memline.backfill.batches import Batching
from memline.backfill.run import Progress, Run, Summary, complete, owned, work_through
from memline.domain.events import Conversation
from memline.domain.work import Priority
from memline.errors import ConfigError, InvalidInputError
from memline.importers.files import read_paths, total_bytes
from memline.importers.results import BEFORE_SINCE, Found, Result, Skipped
from memline.ingest.intake import Intake
from memline.ingest.message_times import dated, on_this_machine
from memline.runtime.parts import Runtime
from memline.store.operations import heartbeats
from memline.store.queue import batches, runs
from memline.store.queue.progress import Selection
from memline.telemetry.logs import log

# Longer than a rate limit's usual wait, and shorter than the pause for trouble that needs a person.
_PATIENCE_SECONDS = 50
_FIRST_POLL_SECONDS = 1.0


@dataclass(frozen=True, kw_only=True)
class Backfill:
    """See `Memline.backfill` for what each field means."""

    runtime: Runtime
    paths: Sequence[Path]
    user: str
    project: str | None
    since: datetime | None
    date: datetime | None
    again: bool
    batch: bool
    max_cost: float | None
    on_progress: Progress | None

    def run(self, *, dry_run: bool, confirm: Callable[[Summary], bool] | None, wait: bool | None) -> Summary:
        runtime = self.runtime
        if self.batch and not runtime.backend_kind.batches:
            raise ConfigError("batches need Claude; set ANTHROPIC_API_KEY, or leave out --batch")
        with runtime.database.read() as connection:
            again_through = runs.again_through(connection, self.user) if self.again else None
        if dry_run:
            return self._look_ahead(again_through)
        plan, max_cost = None, self.max_cost
        if self._reader.paid and confirm:
            self._check_readable_twice()
            plan = self._look_ahead(again_through)
            if not (plan.new_messages or plan.resumed):
                plan.dry_run, plan.estimate = False, None
                if plan.messages_kept:
                    plan.messages_kept = self._store(None, 0, free_only=True).summary().messages_kept
                plan.troubles = carry_on(
                    runtime, Selection(run_ids=()), wait=wait, on_progress=self.on_progress
                )
                return plan
        costly = plan and plan.estimate and not plan.estimate.is_free
        if confirm and plan and costly and not confirm(plan):
            return plan
        if confirm and not costly and runtime.broker and max_cost is None:
            max_cost = 0  # A worker that starts later may have a paid back end, and nobody agreed to a cost.
        run = self._store(again_through, max_cost)
        troubles = carry_on(runtime, Selection(run_id=run.id), wait=wait, on_progress=self.on_progress)
        summary = run.summary()
        summary.troubles, summary.estimate = troubles, plan.estimate if plan else None
        return summary

    @cached_property
    def _reader(self) -> BackendKind:
        """With a broker the workers do the reading, whatever key this process has."""
        runtime = self.runtime
        kinds = [runtime.backend_kind]
        if runtime.broker:
            with runtime.database.read() as connection:
                running = heartbeats.running(connection, runtime.clock())
            kinds[:0] = [KINDS[each.backend] for each in running if each.queues and each.backend in KINDS]
        return next((kind for kind in kinds if kind.paid), runtime.backend_kind)

    def _store(self, again_through: int | None, max_cost: float | None, *, free_only: bool = False) -> Run:
        runtime, user = self.runtime, self.user
        run = Run(runtime, Priority.BACKFILL, user, self.project, again_through, self.batch, free_only)
        with runtime.database.write(durable=True) as connection:
            runs.start(
                connection,
                run.id,
                user=user,
                now=runtime.clock(),
                max_cost=max_cost,
                again_through=again_through,
            )
        for item in self._read("reading"):
            run.take(item)
        run.finish_reading()
        return run

    def _look_ahead(self, again_through: int | None) -> Summary:
        """What a run would read and cost. Nothing is stored or sent."""
        runtime = self.runtime
        summary = Summary(backends=[self._reader.name], dry_run=True)
        summary.estimate = Estimate() if self._reader.paid else None
        counted: set[str] = set()
        for item in self._read("checking"):
            if not isinstance(item, Found):
                summary.count(item)
                continue
            conversation = owned(item.conversation, self.user, self.project)
            intake = Intake(runtime, dated(runtime, conversation, imported=True), again_through=again_through)
            summary.messages_kept += intake.history_changes().written
            intake.rehearse(counted)
            new, unfinished = intake.new, intake.unfinished()
            summary.count_conversation(conversation, new_messages=len(new), resumed=bool(unfinished))
            if summary.estimate and (new or unfinished or intake.has_late_answer):
                summary.estimate += self._estimate(intake, unfinished)
        return summary

    def _estimate(self, intake: Intake, unfinished: dict[int, int]) -> Estimate:
        transport = self._reader.transport(self.runtime.settings)
        with self.runtime.database.read() as connection:
            paid_for = runs.paid_for(connection, set(unfinished.values()))
        unread = sorted(
            intake.new + [position for position, row in unfinished.items() if row not in paid_for]
        )
        unjudged = [position for position, row in unfinished.items() if row in paid_for]
        return estimate(intake.passages(unread), transport, batch=self.batch) + estimate(
            intake.passages(unjudged), transport, extracted=True
        )

    def _read(self, phase: str) -> Iterator[Result]:
        total, done = total_bytes(self.paths) if self.on_progress else 0, 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if self.on_progress:
                self.on_progress(phase, done, total)

        for item in read_paths(self.paths, default_time=self.date, on_progress=advance):
            if isinstance(item, Found) and self.since and _ended_before(item.conversation, self.since):
                yield Skipped(item.where, BEFORE_SINCE)
            elif isinstance(item, Found) and item.conversation.user is None:
                # A file that names its users is an application's log, and they may be anywhere.
                zone = self.runtime.settings.timezone
                yield replace(item, conversation=on_this_machine(item.conversation, zone))
            else:
                yield item

    def _check_readable_twice(self) -> None:
        for path in self.paths:
            # These functions, unlike `Path`'s, leave a lack of permission for the reader to report.
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH110, PTH112, PTH113
                raise InvalidInputError(
                    f"{path} can be read only once, and the estimate reads it first; save it to a file"
                )


def _ended_before(conversation: Conversation, moment: datetime) -> bool:
    times = [message.at or conversation.completed_at for message in conversation.messages]
    return all(at is not None and at < moment for at in times)


def collect_batches(runtime: Runtime, *, wait: bool | None, on_progress: Progress | None) -> Summary:
    """Carry on with every run's batches, and report on the runs that had any."""
    with runtime.database.read() as connection:
        selection = Selection(run_ids=tuple(batches.runs_involved(connection)))
    troubles = carry_on(runtime, selection, wait=wait, on_progress=on_progress)
    return complete(Summary(troubles=troubles), runtime, selection)


def carry_on(
    runtime: Runtime, selection: Selection, *, wait: bool | None, on_progress: Progress | None
) -> list[str]:
    """Move batches and events on, for as long as `wait` says. Returns what went wrong with batches."""
    pause = _FIRST_POLL_SECONDS
    while True:
        batching = Batching(runtime)
        batching.collect()
        if wait or (wait is None and runtime.broker is None):
            work_through(runtime, selection, _PATIENCE_SECONDS, on_progress)
        batching.submit()
        with runtime.database.read() as connection:
            _, in_batches = runs.waiting(connection, selection)
            # With a batch out, trouble is waited out as the batch is. With none, it may need a person.
            stuck = not batches.out(connection)
        if not (wait and in_batches) or stuck:
            return sorted(batching.troubles)
        for trouble in batching.troubles:
            log.warning("batches are held up", reason=trouble)
        time.sleep(min(pause, runtime.settings.batch_poll_seconds))
        pause = min(2 * pause, runtime.settings.batch_poll_seconds)
