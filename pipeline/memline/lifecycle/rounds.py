"""Running the jobs: all of them when a person asks, or those that are due."""

import secrets
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memline.errors import LeaseLostError
from memline.ingest import retry
from memline.lifecycle.job_run import JobResult, JobRun, Maintenance
from memline.lifecycle.jobs import JOBS, PROBE, Job
from memline.runtime.parts import Runtime
from memline.store.operations import jobs
from memline.telemetry.logs import log

_ELSEWHERE = "another process is running it"


def run_all(runtime: Runtime, now: datetime | None, *, dry_run: bool) -> Maintenance:
    """A run at a given time, like a dry one, leaves the record of last runs alone."""
    round_ = _Round(runtime, now or runtime.clock(), dry_run, on_record=now is None and not dry_run)
    return round_.report({job.name: round_.run(job) for job in JOBS})


def run_due(runtime: Runtime, *, paid: bool) -> Maintenance:
    """With nothing due, this is one query and takes no lock."""
    round_ = _Round(runtime, runtime.clock(), dry_run=False, on_record=True)
    with runtime.database.read() as connection:
        states = {job.name: jobs.JobState(job.name) for job in (*JOBS, PROBE)} | jobs.states(connection)
    affordable = [job for job in JOBS if paid or not job.asks_backend or not runtime.backend_kind.paid]
    wanted = [*affordable, PROBE] if runtime.recorder.enabled else affordable
    due = [job for job in wanted if job.is_due(states[job.name], runtime.settings, round_.now)]
    return round_.report({job.name: result for job in due if (result := round_.run_if_due(job))})


class _Lease:
    """One process's hold on a job. It goes by the real clock, whatever time the rules go by."""

    def __init__(self, runtime: Runtime, job: Job) -> None:
        self._runtime = runtime
        self._job = job
        self._token = secrets.token_hex(8)
        self._life = timedelta(seconds=runtime.settings.lease_seconds)
        self._renewed_at: datetime | None = None

    def take(self, *, only_if_due: bool) -> bool:
        runtime = self._runtime
        with runtime.database.write() as connection:
            state, now = jobs.lock(connection, self._job.name), runtime.clock()
            if state.running(now) or (only_if_due and not self._job.is_due(state, runtime.settings, now)):
                return False
            jobs.take(connection, self._job.name, self._token, now + self._life)
        self._renewed_at = now
        return True

    def keep(self) -> None:
        now = self._runtime.clock()
        if self._renewed_at and now - self._renewed_at > self._life / 10:
            with self._runtime.database.write() as connection:
                if not jobs.renew(connection, self._job.name, self._token, now + self._life):
                    raise LeaseLostError
            self._renewed_at = now

    def release(self) -> None:
        with self._runtime.database.write() as connection:
            jobs.release(connection, self._job.name, self._token)


@dataclass(frozen=True)
class _Round:
    runtime: Runtime
    now: datetime
    dry_run: bool
    on_record: bool
    retired: set[str] = field(default_factory=set)

    def run_if_due(self, job: Job) -> JobResult | None:
        lease = _Lease(self.runtime, job)
        return self._run_under(lease, job) if lease.take(only_if_due=True) else None

    def run(self, job: Job) -> JobResult:
        lease = _Lease(self.runtime, job)
        if self.dry_run:
            return self._attempt(job, lease)
        # The rules are safe side by side, so a dead process's lease need not keep a person waiting.
        if lease.take(only_if_due=False) or not job.asks_backend:
            return self._run_under(lease, job)
        return JobResult(skipped=_ELSEWHERE)

    def report(self, results: dict[str, JobResult]) -> Maintenance:
        backend = self.runtime.backend_name
        return Maintenance(now=self.now, dry_run=self.dry_run, backend=backend, jobs=results)

    def _run_under(self, lease: _Lease, job: Job) -> JobResult:
        try:
            result = self._attempt(job, lease)
            if self.on_record and not result.skipped:
                with self.runtime.database.write() as connection:
                    jobs.record(connection, job.name, self.runtime.clock(), result.error)
            return result
        finally:
            lease.release()

    def _attempt(self, job: Job, lease: _Lease) -> JobResult:
        run = JobRun(
            runtime=self.runtime,
            now=self.now,
            dry_run=self.dry_run,
            retired=self.retired,
            keep_lease=lease.keep,
        )
        started = time.perf_counter()
        try:
            job.run(run)
        except LeaseLostError:
            return JobResult(counts=dict(run.counts), skipped=_ELSEWHERE)
        except Exception as error:  # noqa: BLE001 - it is recorded, and the other jobs still run
            reason = retry.describe(error)
            log.error("job failed", job=job.name, reason=reason)
            return JobResult(counts=dict(run.counts), error=reason)
        seconds = round(time.perf_counter() - started, 3)
        log.info("job done", job=job.name, seconds=seconds, dry_run=self.dry_run, counts=dict(run.counts))
        return JobResult(counts=dict(run.counts))
