"""Which workers and beats are running, on any machine."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from memline.store.expressions import put_rows
from memline.store.tables.operations import heartbeats

_KEPT = timedelta(days=1)
# No setting lets a heartbeat last so long, so a later one came from a clock that was ahead.
_LONGEST_LIFE = timedelta(hours=5)


@dataclass(frozen=True, slots=True, kw_only=True)
class Process:
    """It counts as running until `expires_at`, which each heartbeat moves on."""

    id: str
    role: str
    host: str
    queues: list[str]
    backend: str
    expires_at: datetime


def put(connection: Connection, process: Process) -> None:
    put_rows(connection, heartbeats, asdict(process))
    connection.execute(heartbeats.delete().where(heartbeats.c.expires_at < process.expires_at - _KEPT))


def remove(connection: Connection, process_id: str) -> None:
    connection.execute(heartbeats.delete().where(heartbeats.c.id == process_id))


def running(connection: Connection, now: datetime) -> list[Process]:
    alive = (heartbeats.c.expires_at > now, heartbeats.c.expires_at < now + _LONGEST_LIFE)
    rows = connection.execute(select(heartbeats).where(*alive))
    return [Process(**row) for row in rows.mappings()]
