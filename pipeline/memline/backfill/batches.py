"""Sending waiting passages to Claude in Message Batches, and taking the answers into the ledger.

A batch is recorded before it is sent and closed in the transaction that stores its answers. So any
process may carry on at any moment, and a crash can at worst have passages sent twice.
"""

from datetime import timedelta
from itertools import accumulate
from math import inf

from memline.backends.claude.batches import Batches, BatchResult
from memline.backends.llm.failures import CutOffError, OversizedError, UnansweredError
from memline.config.choice import CLAUDE
from memline.domain.extraction import Passage
from memline.domain.work import Stage, WorkItem
from memline.errors import MemlineError, StoreError, SuspectError, TransientError, UnavailableError
from memline.ingest import controls, retry
from memline.ingest.stages.extract import accept
from memline.ingest.sweep import sweep
from memline.runtime.parts import Runtime
from memline.store import Connection, spend
from memline.store.queue import batches, ledger, runs
from memline.store.queue.batches import Batch
from memline.telemetry.logs import log

# Far below the API's limits, so that storing a batch's answers keeps live events waiting only briefly.
MAX_PASSAGES = 500
# A batch reserves several times what it will cost, for hours. Live events need the rest of the day's limit.
_SHARE_OF_DAILY_LIMIT = 0.5
_NO_RESULT = BatchResult(error=TransientError("the batch has no result for this passage"))


class Batching:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._service = Batches(runtime.settings)
        self.troubles: set[str] = set()
        """Why something could not be sent or fetched. Whatever it was still waits in the ledger."""

    def collect(self) -> None:
        """Store the answers of every batch that has ended."""
        runtime, settings = self._runtime, self._runtime.settings
        with runtime.database.read() as connection:
            out = batches.out(connection)
        longest_submission = timedelta(seconds=settings.claude_timeout_seconds + settings.lease_seconds)
        for batch in out:
            if batch.remote_id:
                self._poll(batch, batch.remote_id)
            elif batch.created_at + longest_submission < runtime.clock():
                self._take_back(batch, UnansweredError("the process that was sending its batch died"))

    def submit(self) -> None:
        """Send all that waits, as far as each run's cap and the daily limit allow."""
        with self._runtime.database.read() as connection:
            run_ids = batches.runs_awaiting(connection)
        for run_id in run_ids:
            try:
                while self._submit_one(run_id):
                    pass
            except StoreError:
                raise
            except MemlineError as error:
                self.troubles.add(str(error))

    def _submit_one(self, run_id: str) -> bool:
        runtime = self._runtime
        with runtime.database.write(durable=True) as connection:
            passages, cost = self._affordable(connection, run_id)
            if not passages:
                return False
            reservation = spend.reserve(connection, cost, runtime.clock(), run_id, batch=True)
            batch = batches.begin(connection, passages, reservation, runtime.clock())
        try:
            remote_id = self._service.submit({str(row): passage for row, passage in passages.items()})
        except MemlineError as error:
            self._take_back(batch, error)
            raise
        except KeyboardInterrupt:
            self._take_back(batch, UnansweredError("sending its batch was interrupted"))
            raise
        with runtime.database.write(durable=True) as connection:
            batches.confirm(connection, batch, remote_id)
        log.info("batch sent", batch_id=remote_id, passages=len(passages))
        return True

    def _affordable(self, connection: Connection, run_id: str) -> tuple[dict[int, Passage], float]:
        """The run's next passages, and the most that they can cost."""
        daily_limit = self._runtime.daily_limit
        share = daily_limit and daily_limit * _SHARE_OF_DAILY_LIMIT
        today = spend.left_today(connection, share, self._runtime.clock())
        left = spend.left_to_run(connection, run_id)
        # Under a cap, what was extracted is judged first, or the money would run out with nothing finished.
        if left < inf and runs.is_busy(connection, run_id):
            return {}, 0
        waiting = batches.awaiting(connection, run_id, MAX_PASSAGES, self._runtime.clock())
        totals = list(accumulate(map(self._service.worst_cost, waiting.values())))
        if fitting := [total for total in totals if total <= min(left, today)]:
            return dict(list(waiting.items())[: len(fitting)]), fitting[-1]
        if totals and totals[0] <= left:
            raise UnavailableError(
                "batches may use half of the daily spend limit, which is reached; they go on after "
                "midnight UTC, or raise MEMLINE_DAILY_SPEND_LIMIT or `memline backend --daily-limit`"
            )
        if not batches.any_out(connection, run_id):
            batches.mark_at_cap(connection, run_id)
        return {}, 0

    def _take_back(self, batch: Batch, error: MemlineError) -> None:
        """A batch that may have started all the same keeps its reservation, so that a cap stays hard."""
        with self._runtime.database.write() as connection:
            if batches.close(connection, batch):
                if not isinstance(error, UnansweredError | TransientError):
                    spend.settle(connection, batch.reservation, [])
                for job in batches.take_rows(connection, batch, self._runtime.clock()):
                    self._try_again_or_fail(connection, job, error)

    def _poll(self, batch: Batch, remote_id: str) -> None:
        try:
            outcomes = self._service.poll(remote_id)
        except MemlineError as error:
            self.troubles.add(str(error))
            return
        if outcomes is None:
            return
        others_succeed = self._others_succeed(batch, outcomes)
        now = self._runtime.clock()
        with self._runtime.database.write() as connection:
            if not batches.close(connection, batch):
                return
            # Without any result, nothing says that it was free.
            if outcomes:
                spend.settle(connection, batch.reservation, [o.usage for o in outcomes.values() if o.usage])
            jobs = batches.take_rows(connection, batch, now)
            for job in jobs:
                self._store(connection, job, outcomes.get(str(job.id), _NO_RESULT), others_succeed)
            # The reservation may have been all that kept their other rows at the cap.
            for run_id in {job.run_id for job in jobs if job.run_id}:
                runs.release(connection, run_id, now)
        log.info("batch ended", batch_id=remote_id, passages=len(jobs))
        sweep(self._runtime)

    def _others_succeed(self, batch: Batch, outcomes: dict[str, BatchResult]) -> bool:
        if any(each.extraction for each in outcomes.values()):
            return True
        if not any(isinstance(each.error, SuspectError) for each in outcomes.values()):
            return False
        with self._runtime.database.read() as connection:
            run_id = batches.run_of(connection, batch)
        return controls.succeed(self._runtime, Stage.EXTRACT, 1, run_id)

    def _store(
        self, connection: Connection, job: WorkItem, outcome: BatchResult, others_succeed: bool
    ) -> None:
        if outcome.extraction:
            accept(job, outcome.extraction, CLAUDE)
            ledger.advance(connection, job, self._runtime.clock())
        elif outcome.error:
            self._try_again_or_fail(connection, job, outcome.error, others_succeed=others_succeed)

    def _try_again_or_fail(
        self, connection: Connection, job: WorkItem, error: MemlineError, *, others_succeed: bool = False
    ) -> None:
        now = self._runtime.clock()
        if isinstance(error, CutOffError | OversizedError):
            # The live extractor splits a passage until it fits.
            ledger.postpone(connection, job, now, None, refund=True)
            return
        decision = retry.decide(
            error, job.attempts, now, self._runtime.settings, others_succeed=others_succeed
        )
        if isinstance(decision, retry.GivenUp):
            ledger.fail(connection, job, decision.reason, now)
        else:
            refund = isinstance(decision, retry.Outage)
            ledger.postpone(connection, job, runs.NEVER, decision.reason, refund=refund)
            batches.await_next(connection, job)
