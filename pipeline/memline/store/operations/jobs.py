"""The record of the maintenance jobs, and the lease that gives each to one process at a time."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from memline.store.database import upsert
from memline.store.tables.operations import jobs


@dataclass(frozen=True, slots=True)
class JobState:
    """The last error stays after a success. A job is failing while `failures` is above zero."""

    name: str
    last_success_at: datetime | None = None
    last_error_at: datetime | None = None
    last_error: str | None = None
    failures: int = 0
    lease: str | None = None
    leased_until: datetime | None = None

    def running(self, now: datetime) -> bool:
        return self.leased_until is not None and self.leased_until > now


def states(connection: Connection) -> dict[str, JobState]:
    """A job that has never started has no entry."""
    return {row.name: JobState(*row) for row in connection.execute(select(jobs))}


def lock(connection: Connection, name: str) -> JobState:
    """A job's state, which nobody else can change until the transaction ends."""
    connection.execute(upsert(connection, jobs).on_conflict_do_nothing(), {"name": name, "failures": 0})
    return JobState(*connection.execute(select(jobs).filter_by(name=name).with_for_update()).one())


def take(connection: Connection, name: str, lease: str, until: datetime) -> None:
    connection.execute(jobs.update().filter_by(name=name).values(lease=lease, leased_until=until))


def renew(connection: Connection, name: str, lease: str, until: datetime) -> bool:
    """False if another process has taken the job over."""
    held = jobs.update().filter_by(name=name, lease=lease)
    return connection.execute(held.values(leased_until=until)).rowcount == 1


def release(connection: Connection, name: str, lease: str) -> None:
    connection.execute(jobs.update().filter_by(name=name, lease=lease).values(lease=None, leased_until=None))


def record(connection: Connection, name: str, at: datetime, error: str | None) -> None:
    row = jobs.update().filter_by(name=name)
    if error is None:
        connection.execute(row.values(last_success_at=at, failures=0))
    else:
        connection.execute(row.values(last_error_at=at, last_error=error, failures=jobs.c.failures + 1))
