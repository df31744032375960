"""The account of calls to the model service."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from math import inf
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from memline.domain.usage import Usage
from memline.errors import MemlineError, UnavailableError
from memline.store.database import Database
from memline.store.tables.spend import runs, usage
from memline.text.clock import Clock

_TALLY_LIFE = timedelta(minutes=3)

_LOCK = select(func.pg_advisory_xact_lock(0x6D656D7370656E))
_COST_SINCE = select(func.sum(usage.c.cost)).where(usage.c.at >= bindparam("since"))
_COST_THROUGH = _COST_SINCE.where(usage.c.id <= bindparam("row"))
_COST_AFTER = select(func.sum(usage.c.cost)).where(usage.c.id > bindparam("row"))
_LAST_SETTLED = select(func.max(usage.c.id)).where(
    usage.c.at >= bindparam("since"), usage.c.model.is_not(None)
)
_RECORD = usage.insert()
_RESERVE = _RECORD.returning(usage.c.id)
_RELEASE = usage.delete().where(usage.c.id == bindparam("id")).returning(*usage.c["at", "cost", "run_id"])
_paying_run: ContextVar[str | None] = ContextVar("paying_run", default=None)


class RunCapError(MemlineError):
    """A call does not fit under its run's cap. Only that run waits."""

    def __init__(self, run_id: str, cost: float) -> None:
        super().__init__("the backfill has reached its cap")
        self.run_id = run_id
        self.cost = cost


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


@contextmanager
def charged_to(run_id: str | None) -> Iterator[None]:
    """Calls that this thread makes meanwhile count against the run's cap."""
    token = _paying_run.set(run_id)
    try:
        yield
    finally:
        _paying_run.reset(token)


class _Tally(NamedTuple):
    """The day's cost up to a row. Rows are told apart by id, since machines' clocks may differ."""

    made_at: datetime
    row: int
    """A settled one, because SQLite gives a deleted reservation's id to the next."""
    cost: float


def left_today(connection: Connection, limit: float | None, now: datetime) -> float:
    """It stays true until the transaction ends. Call it before `left_to_run`, so that locks keep an order."""
    if limit is None:
        return inf
    _lock_the_day(connection)
    return limit - (connection.scalar(_COST_SINCE, {"since": start_of_day(now)}) or 0)


def _lock_the_day(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(_LOCK)


def left_to_run(connection: Connection, run_id: str | None) -> float:
    """What the run may still spend. It stays true until the transaction ends."""
    left = select(runs.c.max_cost - runs.c.cost).where(runs.c.id == run_id).with_for_update()
    dollars: float | None = connection.scalar(left) if run_id else None
    return inf if dollars is None else dollars


def in_flight(connection: Connection, run_id: str, since: datetime) -> float:
    """What the run's live calls have reserved. An older reservation is a dead process's, and stays spent."""
    calls = (usage.c.at >= since, usage.c.run_id == run_id, usage.c.purpose.is_(None))
    return connection.scalar(select(func.sum(usage.c.cost)).where(*calls)) or 0


def reserve(
    connection: Connection, cost: float, now: datetime, run_id: str | None, *, batch: bool = False
) -> int:
    _charge(connection, run_id, cost)
    row = {"at": now, "cost": cost, "run_id": run_id, "purpose": "batch" if batch else None}
    reservation: int = connection.execute(_RESERVE, row).scalar_one()
    return reservation


def settle(connection: Connection, reservation: int, used: Sequence[Usage]) -> None:
    """What was used counts on the day of its reservation, whose limit allowed it."""
    if reserved := connection.execute(_RELEASE, {"id": reservation}).first():
        _charge(connection, reserved.run_id, sum(each.cost for each in used) - reserved.cost)
        if rows := [asdict(each) | {"at": reserved.at, "run_id": reserved.run_id} for each in used]:
            connection.execute(_RECORD, rows)


def _charge(connection: Connection, run_id: str | None, cost: float) -> None:
    if run_id:
        connection.execute(runs.update().where(runs.c.id == run_id).values(cost=runs.c.cost + cost))


class StoreMeter:
    """Reserves before each call, so that calls in flight together cannot pass a limit."""

    def __init__(self, database: Database, clock: Clock, daily_limit: float | None) -> None:
        self._database = database
        self._clock = clock
        self._daily_limit = daily_limit
        self._tally: _Tally | None = None

    def reserve(self, cost: float | None) -> int:
        now, run_id = self._clock(), _paying_run.get()
        with self._database.write() as connection:
            today = self._surely_left_today(connection, now)
            if cost and cost > today:
                today = left_today(connection, self._daily_limit, now)
            if cost is None and min(today, left_to_run(connection, run_id)) < inf:
                raise UnavailableError(
                    "a spend limit cannot be kept, because the model's price is not known; give dollars for "
                    'a million tokens in MEMLINE_OPENAI_PRICE, like {"input": 2, "output": 10}'
                )
            cost = cost or 0.0
            if run_id and cost > left_to_run(connection, run_id):
                raise RunCapError(run_id, cost)
            if cost and cost > today:
                raise UnavailableError(
                    f"the daily spend limit of ${self._daily_limit:g} is reached; work resumes at "
                    "midnight UTC, or raise MEMLINE_DAILY_SPEND_LIMIT or `memline backend --daily-limit`"
                )
            return reserve(connection, cost, now, run_id)

    def settle(self, reservation: int, used: Usage | None, /) -> None:
        with self._database.write() as connection:
            settle(connection, reservation, [used] if used else [])

    def _surely_left_today(self, connection: Connection, now: datetime) -> float:
        """Adds up a few minutes' costs, not a day's. A call settled since the tally may count twice."""
        if self._daily_limit is None:
            return inf
        _lock_the_day(connection)
        day, tally = start_of_day(now), self._tally
        if tally is None or start_of_day(tally.made_at) != day or abs(now - tally.made_at) > _TALLY_LIFE:
            if (row := connection.scalar(_LAST_SETTLED, {"since": day})) is None:
                return left_today(connection, self._daily_limit, now)
            cost = connection.scalar(_COST_THROUGH, {"since": day, "row": row})
            tally = self._tally = _Tally(now, row, cost)
        return self._daily_limit - tally.cost - (connection.scalar(_COST_AFTER, {"row": tally.row}) or 0)
