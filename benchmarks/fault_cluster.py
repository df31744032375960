"""Workers, beat and their servers, and the ways in which the fault run breaks them."""

import random
import signal
import sqlite3
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple, Self, TypeVar

from sqlalchemy import select

from benchmarks.fault_history import DOOMED
from memline import Memline
from memline.errors import StoreError
from memline.store.history import vectors
from memline.store.queue import ledger, progress
from memline.store.tables.ledger import events
from tests.support.fake_claude import ApiError, FakeClaude
from tests.support.processes import Services
from tests.support.servers import Postgres, Redis

T = TypeVar("T")

_LEASE_SECONDS = 3
_PAST_A_LEASE = _LEASE_SECONDS + 1
# A writer waits 30 seconds for SQLite's lock.
_PAST_EVERY_WAIT = 40
_AWAY_SECONDS = 1
_SETTLING_SECONDS = 120
_GARBAGE_SHARE = 0.02
# A running process lets go of a lock well within this.
_HELD_SECONDS = 0.5
_USER_LOCKS = "SELECT pid, virtualtransaction FROM pg_locks WHERE locktype = 'advisory' AND granted"


class HopelessError(Exception):
    """The time is up, an event has failed, or no work is left for a fault to interrupt."""


class Period(NamedTuple):
    start: datetime
    end: datetime

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()

    def overlaps(self, other: "Period") -> bool:
        return self.start < other.end and other.start < self.end


class Cluster:
    """A fault is a method. It is counted in `injected` when it happens, not when it is planned."""

    def __init__(
        self,
        folder: Path,
        claude: FakeClaude,
        redis: Redis,
        postgres: Postgres | None,
        chance: random.Random,
        deadline: float,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._redis, self._postgres, self._chance, self._deadline = redis, postgres, chance, deadline
        self._environment = {
            "MEMLINE_BROKER_URL": redis.url,
            "MEMLINE_DATABASE_URL": postgres.new_database() if postgres else f"sqlite:///{folder}/memline.db",
            "MEMLINE_LEASE_SECONDS": str(_LEASE_SECONDS),
            "MEMLINE_SWEEP_SECONDS": "2",
            "MEMLINE_CLAUDE_TIMEOUT_SECONDS": "10",
        }
        self.memline = Memline(broker_url=redis.url, database_url=self._environment["MEMLINE_DATABASE_URL"])
        self.services = Services(folder / "services.log")
        self.injected: Counter[str] = Counter()
        self.freezes: defaultdict[str, list[Period]] = defaultdict(list)
        self.finished = 0
        self.all_published = False
        self._workers: list[Popen[bytes]] = []
        self._claude = claude
        self._bad_answers: deque[tuple[str, object]] = deque()
        self._garbage = random.Random(chance.random())
        self._answering = threading.Lock()
        claude.delay, claude.fault = 0.02, self._bad_answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.services.__exit__(*exception)
        self.memline.close()

    def start(self, workers: int) -> None:
        self.events()
        self._beat = self.services.start("beat", **self._environment)
        for _ in range(workers):
            self._start_worker()

    def events(self) -> dict[str, int]:
        with self.memline._runtime.database.read() as connection:
            counts = progress.counts(connection)
        self.finished = counts["done"]
        return counts

    def reach(self, finished: int, *, may_fail: int) -> None:
        def reached() -> bool:
            if self.events()["failed"] > may_fail:
                raise HopelessError
            return self.finished >= finished

        self._until(reached, every=0.25)

    def settle(self) -> None:
        """Wait for the last retries, and for history's vectors."""
        self._deadline = max(self._deadline, time.monotonic() + _SETTLING_SECONDS)
        self._until(lambda: not (self.events()["pending"] or self.unembedded()), every=0.1)

    def unembedded(self) -> int:
        with self.memline._runtime.database.read() as connection:
            return vectors.awaiting(connection)

    def waits(self) -> dict[str | None, Period]:
        """From publishing to done, by conversation."""
        with self.memline._runtime.database.read() as connection:
            rows = connection.execute(select(*events.c["conversation_id", "published_at", "finished_at"]))
            return {name: Period(start, end) for name, start, end in rows if end}

    def crashed(self) -> int:
        return sum(process.poll() is not None for process in (self._beat, *self._workers))

    def kill_worker(self) -> None:
        worker = self._until(lambda: self._stopped_while(self._has_a_lease))
        self.services.kill(worker)
        self._workers.remove(worker)
        self.injected["worker killed with a lease"] += 1
        self._start_worker()

    def freeze_worker(self) -> None:
        self._freeze(self._has_a_lease, _PAST_A_LEASE, "a lease")

    def freeze_lock_holder(self) -> None:
        self._freeze(lambda _: self._lock_is_stuck(), _PAST_A_LEASE, "a lock")

    def freeze_lock_holder_for_long(self) -> None:
        self._freeze(lambda _: self._lock_is_stuck(), _PAST_EVERY_WAIT, "a lock")

    def flush_redis(self) -> None:
        self._redis.command("FLUSHALL")
        self.injected["Redis flushed"] += 1

    def kill_redis(self) -> None:
        self._redis.kill()
        self._go_on_for(_AWAY_SECONDS)
        self._redis.start()
        self.injected["Redis killed"] += 1

    def restart_postgres(self) -> None:
        """An immediate stop, which drops every connection and needs crash recovery."""
        assert self._postgres
        self._postgres.stop()
        time.sleep(_AWAY_SECONDS)
        self._postgres.start()
        self.injected["PostgreSQL restarted"] += 1

    def answer_429(self) -> None:
        self._bad_answers += [("429", ApiError(429, retry_after=1))] * 2

    def answer_529(self) -> None:
        self._bad_answers += [("529", ApiError(529, retry_after=1))] * 2

    def answer_504(self) -> None:
        self._bad_answers.append(("504", ApiError(504, retry_after=1)))

    def never_answer(self) -> None:
        self._bad_answers.append(("no answer", "hang"))

    def _bad_answer(self, request: object) -> object:
        with self._answering:
            # The fake would otherwise keep every request.
            self._claude.requests.clear()
            if DOOMED in str(request):
                name, fault = "garbage, for an event that always fails", "garbage"
            elif self._bad_answers:
                name, fault = self._bad_answers.popleft()
            elif self._garbage.random() < _GARBAGE_SHARE:
                name, fault = "garbage", self._garbage.choice(["garbage", "not_json"])
            else:
                return None
            self.injected[name] += 1
            return fault

    def _start_worker(self) -> None:
        self._workers.append(self.services.start("worker", "--concurrency", 3, **self._environment))

    def _freeze(self, caught: Callable[[Popen[bytes]], bool], seconds: float, holding: str) -> None:
        worker = self._until(lambda: self._stopped_while(caught))
        name, began = f"worker frozen for {seconds} s with {holding}", datetime.now(UTC)
        self._go_on_for(seconds)
        worker.send_signal(signal.SIGCONT)
        self.freezes[name].append(Period(began, datetime.now(UTC)))
        self.injected[name] += 1

    def _stopped_while(self, caught: Callable[[Popen[bytes]], bool]) -> Popen[bytes] | None:
        """Stop a worker, and let it go at once unless it was caught in the act."""
        if not self.events()["pending"] and self.all_published:
            raise HopelessError
        worker = self._chance.choice(self._workers)
        worker.send_signal(signal.SIGSTOP)
        if caught(worker):
            return worker
        worker.send_signal(signal.SIGCONT)
        return None

    def _has_a_lease(self, worker: Popen[bytes]) -> bool:
        with self.memline._runtime.database.read() as connection:
            return any(f":{worker.pid}:" in holder for holder in ledger.holders(connection))

    def _lock_is_stuck(self) -> bool:
        """SQLite's write lock, or a user's lock on PostgreSQL."""
        if self._postgres:
            if held := set(self._postgres.execute(_USER_LOCKS)):
                time.sleep(_HELD_SECONDS)
            return bool(held and held & set(self._postgres.execute(_USER_LOCKS)))
        with closing(sqlite3.connect(self.memline._runtime.database.name, timeout=_HELD_SECONDS)) as probe:
            with suppress(sqlite3.OperationalError):
                probe.execute("BEGIN IMMEDIATE")
            return not probe.in_transaction

    def _go_on_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.events()
            time.sleep(0.1)

    def _until(self, found: Callable[[], T | None], every: float = 0.01) -> T:
        while time.monotonic() < self._deadline:
            with suppress(StoreError):
                if result := found():
                    return result
            time.sleep(every)
        raise HopelessError


Fault = Callable[[Cluster], None]
