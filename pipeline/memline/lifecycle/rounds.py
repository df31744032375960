"""Running the jobs: all of them when a person asks, or those that are due."""

import secrets
import time
from datetime import datetime, timedelta

from memline.errors import LeaseLostError
from memline.ingest import retry
from memline.lifecycle.job_run import JobRun
from memline.lifecycle.jobs import JOBS, PROBE, Job
from memline.lifecycle.report import JobResult, Maintenance
from memline.runtime.parts import Runtime
from memline.store.operations import jobs
from memline.telemetry.logs import log

_ELSEWHERE = "another process is running it"


def run_all(runtime: Runtime, now: datetime | None, *, dry_run: bool) -> Maintenance:
    """A run at a given time, like a dry one, leaves the record of last runs alone."""
    round_ = _Round(runtime, now, dry_run=dry_run)
    return round_.report({job.name: round_.run(job) for job in JOBS})


def run_due(runtime: Runtime, *, paid: bool) -> Maintenance:
    """With nothing due, this is one query and takes no lock."""
    round_ = _Round(runtime, None, dry_run=False)
    affordable = [job for job in JOBS if paid or not job.asks_backend or not runtime.backend_kind.paid]
    wanted = [*affordable, PROBE] if runtime.recorder.enabled else affordable
    due = [job for job in wanted if round_.seems_due(job)]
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


class _Round:
    def __init__(self, runtime: Runtime, now: datetime | None, *, dry_run: bool) -> None:
        self._runtime = runtime
        self._now = now or runtime.clock()
        self._on_record = now is None and not dry_run
        self._dry_run = dry_run
        self._retired: set[str] = set()
        with runtime.database.read() as connection:
            self._states = jobs.states(connection)

    def seems_due(self, job: Job) -> bool:
        state = self._states.get(job.name) or jobs.JobState(job.name)
        return job.is_due(state, self._runtime.settings, self._now)

    def run_if_due(self, job: Job) -> JobResult | None:
        lease = _Lease(self._runtime, job)
        return self._run_under(lease, job) if lease.take(only_if_due=True) else None

    def run(self, job: Job) -> JobResult:
        lease = _Lease(self._runtime, job)
        if self._dry_run:
            return self._attempt(job, lease)
        # The rules are safe side by side, so a dead process's lease need not keep a person waiting.
        if lease.take(only_if_due=False) or not job.asks_backend:
            return self._run_under(lease, job)
        return JobResult(skipped=_ELSEWHERE)

    def report(self, results: dict[str, JobResult]) -> Maintenance:
        backend = self._runtime.backend_name
        return Maintenance(now=self._now, dry_run=self._dry_run, backend=backend, jobs=results)

    def _run_under(self, lease: _Lease, job: Job) -> JobResult:
        try:
            result = self._attempt(job, lease)
            if self._on_record and not result.skipped:
                with self._runtime.database.write() as connection:
                    jobs.record(connection, job.name, self._runtime.clock(), result.error)
            return result
        finally:
            lease.release()

    def _attempt(self, job: Job, lease: _Lease) -> JobResult:
        run = JobRun(
            runtime=self._runtime,
            now=self._now,
            dry_run=self._dry_run,
            retired=self._retired,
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
        log.info("job done", job=job.name, seconds=seconds, dry_run=self._dry_run, counts=dict(run.counts))
        return JobResult(counts=dict(run.counts))
