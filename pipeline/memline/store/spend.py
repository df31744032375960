"""The account of calls to the model service."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from memline.backend import Usage
from memline.clock import Clock
from memline.errors import UnavailableError
from memline.store.database import Database
from memline.store.tables.spend import usage

_SPEND_LOCK = 0x6D656D7370656E


@dataclass(frozen=True, slots=True)
class Spend:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


def spent(connection: Connection, since: datetime | None = None) -> Spend:
    sums = (func.coalesce(func.sum(usage.c[name]), 0) for name in ("input_tokens", "output_tokens", "cost"))
    query = select(func.count(), *sums).where(usage.c.model.is_not(None))
    return Spend(*connection.execute(query.where(usage.c.at >= since) if since else query).one())


def start_of_day(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


class StoreMeter:
    """Reserves before each call, so that calls in flight together cannot pass the limit."""

    def __init__(self, database: Database, clock: Clock, daily_limit: float | None) -> None:
        self._database = database
        self._clock = clock
        self._daily_limit = daily_limit

    def reserve(self, cost: float) -> int:
        now = self._clock()
        with self._database.write() as connection:
            if self._daily_limit is not None:
                if not self._database.is_sqlite:
                    connection.execute(select(func.pg_advisory_xact_lock(_SPEND_LOCK)))
                today = connection.scalar(
                    select(func.sum(usage.c.cost)).where(usage.c.at >= start_of_day(now))
                )
                if (today or 0) + cost > self._daily_limit:
                    raise UnavailableError(
                        f"the daily spend limit of ${self._daily_limit:g} is reached; work resumes at "
                        "midnight UTC, or raise MEMLINE_DAILY_SPEND_LIMIT"
                    )
            added = connection.execute(usage.insert().returning(usage.c.id), {"at": now, "cost": cost})
            reservation: int = added.scalar_one()
        return reservation

    def settle(self, reservation: int, used: Usage | None, /) -> None:
        with self._database.write() as connection:
            if used is None:
                connection.execute(usage.delete().where(usage.c.id == reservation))
            else:
                connection.execute(usage.update().where(usage.c.id == reservation), asdict(used))
