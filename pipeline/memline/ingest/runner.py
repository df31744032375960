"""Running one stage on ledger rows: claim, work outside any transaction, commit if the lease holds."""

import copy
import time
from collections.abc import Container
from dataclasses import asdict

from structlog.contextvars import bound_contextvars

from memline.domain.work import Stage, WorkItem
from memline.errors import ConfigError, LeaseLostError, StoreError
from memline.ingest import controls, retry
from memline.ingest.history import excerpt_vectors
from memline.ingest.leases import Leases
from memline.ingest.stages.conflicts import conflicts
from memline.ingest.stages.dedupe import dedupe
from memline.ingest.stages.embed import embed
from memline.ingest.stages.extract import extract
from memline.ingest.stages.write import warm_index, write
from memline.runtime.parts import Runtime
from memline.store import spend
from memline.store.queue import ledger, pauses, runs
from memline.telemetry.logs import log
from memline.telemetry.metrics import STAGE_MOVED, STAGE_OUTCOMES, STAGE_SECONDS

_BACKEND_STAGES = [Stage.EXTRACT, Stage.CONFLICTS]


class Runner:
    def __init__(self, runtime: Runtime) -> None:
        if (wanted := runtime.settings.extractor) not in ("auto", runtime.backend_name):
            raise ConfigError(
                f"MEMLINE_EXTRACTOR is {wanted}, but this store's back end is {runtime.backend_name}; "
                f"unset it, or choose with `memline backend {wanted}`"
            )
        self._runtime = runtime
        self.leases = Leases(runtime)

    def step(
        self, stage: Stage, *, limit: int, event_id: int | None = None, onward: Container[Stage] = ()
    ) -> list[Stage | None]:
        """Work on up to `limit` due rows. Returns, for each, the stage at which it is now due, if any.

        A single row goes on under one lease through the `onward` stages, up to `write`. Each still commits.
        """
        runtime, now = self._runtime, self._runtime.clock()
        with runtime.database.write() as connection:
            paused = pauses.current(connection)
            if (pause := paused.get(stage)) and pause.until > now:
                return []
            jobs = ledger.claim(
                connection,
                stage,
                now=now,
                until=self.leases.deadline(),
                holder=self.leases.holder,
                limit=1 if stage is Stage.WRITE or self._calls_out(stage) else limit,
                # One user's events would miss each other here, and all need a second round of judging.
                one_per_user=stage is Stage.DEDUPE,
                event_id=event_id,
            )
        if not jobs:
            # An embed worker with no event to serve turns to history, and wakes the next to go on with it.
            is_idle_worker = stage is Stage.EMBED and event_id is None and runtime.broker is not None
            is_more = is_idle_worker and excerpt_vectors.embed_some(runtime) == excerpt_vectors.BATCH
            return [stage] if is_more else []
        onward = onward if len(jobs) == 1 and not paused else ()
        while True:
            with self.leases.kept(jobs), bound_contextvars(stage=stage.value):
                if died := retry.decide_at_claim(jobs[0].attempts, runtime.settings):
                    self._give_up_or_wait(stage, jobs[0], died)
                    return [None]
                due = self._run(stage, jobs, onward)
            if event_id is None:  # `remember` takes its own event through, whatever becomes of the queues.
                runtime.recorder.mark(STAGE_MOVED, runtime.clock().timestamp(), stage)
            if due[0] is None or due[0] not in onward or stage is Stage.WRITE:
                break
            stage = due[0]
        if pause:
            with runtime.database.write() as connection:
                pauses.end(connection, self._sharing_a_service(stage), lapsed_by=now)
        return due

    def close(self) -> None:
        self.leases.close()

    def _run(self, stage: Stage, jobs: list[WorkItem], onward: Container[Stage] = ()) -> list[Stage | None]:
        started = time.perf_counter()
        # A stage changes its jobs in place, and a batch that fails is run again one by one.
        spares = [copy.copy(job) for job in jobs] if len(jobs) > 1 else []
        for spare in spares:
            spare.work, spare.outcome = spare.work.model_copy(deep=True), copy.copy(spare.outcome)
        try:
            with bound_contextvars(**({} if spares else {"event_id": jobs[0].id})):
                committed = self._work_and_commit(stage, jobs, onward)
        except StoreError:
            raise
        except spend.RunCapError as error:
            self._wait_at_cap(jobs[0], error)
            return [None]
        except Exception as error:  # noqa: BLE001 - whatever it is, it ends up in the ledger
            decision = self._decide(stage, jobs[0], error)
            if isinstance(decision, retry.Outage):
                self._pause(stage, jobs, decision)
            elif spares:
                return [due for spare in spares for due in self._run(stage, [spare])]
            else:
                self._give_up_or_wait(stage, jobs[0], decision)
            return [None] * len(jobs)
        seconds = round((time.perf_counter() - started) / len(jobs), 4)
        for job, held in zip(jobs, committed, strict=True):
            self._runtime.recorder.count(STAGE_OUTCOMES, stage, "done" if held else "lease_lost")
            self._runtime.recorder.observe(STAGE_SECONDS, seconds, stage)
            if not held:
                log.warning("lease lost", event_id=job.id)
            elif job.stage:
                log.debug("stage done", event_id=job.id, seconds=seconds)
            else:
                log.info(
                    "event done", event_id=job.id, seconds=seconds, backend=job.backend, **asdict(job.outcome)
                )
        return [job.stage if held else None for job, held in zip(jobs, committed, strict=True)]

    def _work_and_commit(self, stage: Stage, jobs: list[WorkItem], onward: Container[Stage]) -> list[bool]:
        runtime = self._runtime
        if stage is Stage.WRITE:
            warm_index(jobs[0], runtime.database, runtime.indexes)
            try:
                with runtime.editing(jobs[0].user, actor="write") as editor:
                    write(jobs[0], editor, runtime.indexes, runtime.settings.embedding_model)
            except LeaseLostError:
                return [False]
            return [True]
        # A stage that calls Claude is given one job at a time.
        with spend.charged_to(jobs[0].run_id):
            self._work(stage, jobs)
        with runtime.database.write() as connection:
            if jobs[0].stage in onward:
                return [ledger.advance_and_keep(connection, jobs[0], runtime.clock(), self.leases.deadline())]
            return [ledger.advance(connection, job, runtime.clock()) for job in jobs]

    def _work(self, stage: Stage, jobs: list[WorkItem]) -> None:
        """Each stage is given the parts that it needs, so a worker builds no others."""
        runtime = self._runtime
        match stage:
            case Stage.EXTRACT:
                extract(jobs, runtime.backend)
            case Stage.EMBED:
                embed(jobs, runtime.embedder)
            case Stage.DEDUPE:
                dedupe(jobs, runtime.database, runtime.indexes, runtime.settings.embedding_model)
            case Stage.CONFLICTS:
                conflicts(jobs, runtime.database, runtime.backend)

    def _decide(self, stage: Stage, job: WorkItem, error: Exception) -> retry.Decision:
        runtime, settings = self._runtime, self._runtime.settings
        # A write, so that it waits for an attempt that is being given back at this moment.
        with runtime.database.write() as connection:
            attempts, pause = ledger.attempts(connection, job), pauses.current(connection).get(stage)
        needed = retry.controls_needed(error, attempts, settings)
        known_outage = pause is not None and pause.until > runtime.clock()
        others_succeed = (
            needed > 0 and not known_outage and controls.succeed(runtime, stage, needed, job.run_id)
        )
        return retry.decide(error, attempts, runtime.clock(), settings, others_succeed=others_succeed)

    def _give_up_or_wait(self, stage: Stage, job: WorkItem, decision: retry.Later | retry.GivenUp) -> None:
        with self._runtime.database.write() as connection:
            if isinstance(decision, retry.Later):
                ledger.postpone(connection, job, decision.at, decision.reason, refund=False)
            else:
                ledger.fail(connection, job, decision.reason, self._runtime.clock())
        later = isinstance(decision, retry.Later)
        self._runtime.recorder.count(STAGE_OUTCOMES, stage, "retry" if later else "failed")
        report, what = (log.warning, "will retry") if later else (log.error, "event failed")
        report(what, event_id=job.id, attempt=job.attempts, reason=decision.reason)

    def _wait_at_cap(self, job: WorkItem, error: spend.RunCapError) -> None:
        runtime = self._runtime
        with runtime.database.write() as connection:
            runs.wait_at_cap(connection, job, error, runtime.clock(), runtime.settings)

    def _pause(self, stage: Stage, jobs: list[WorkItem], outage: retry.Outage) -> None:
        runtime, now = self._runtime, self._runtime.clock()
        with runtime.database.write() as connection:
            standing = pauses.current(connection)
            for each in self._sharing_a_service(stage):
                pause = retry.pause_after(outage, each, standing.get(each), now, runtime.settings)
                pauses.put(connection, pause)
            for job in jobs:
                # Others get the next turn, so that one event is not all that the service is tried with.
                ledger.postpone(
                    connection, job, pause.until + (pause.until - now) / 10, outage.reason, refund=True
                )
        runtime.recorder.count(STAGE_OUTCOMES, stage, "paused")
        log.warning("paused", until=pause.until.isoformat(timespec="seconds"), reason=outage.reason)

    def _calls_out(self, stage: Stage) -> bool:
        return stage in _BACKEND_STAGES and self._runtime.backend_kind.remote

    def _sharing_a_service(self, stage: Stage) -> list[str]:
        return [*_BACKEND_STAGES] if self._calls_out(stage) else [stage]
