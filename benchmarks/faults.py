"""The fault run: `python -m benchmarks.faults [--database sqlite] [--events N] [--users N] [--seed N]`.

It publishes a history to real workers while it breaks things, and exits with 1 unless every event ends
done with the right memories and history, but for those that must fail. It starts its own Redis, PostgreSQL
and stand-in for Claude.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from unittest.mock import patch

import numpy as np

from benchmarks.fault_cluster import Cluster, Fault, HopelessError
from benchmarks.fault_history import History, Outcome, extract
from memline.errors import StoreError
from tests.support.chats import same_start_replaces
from tests.support.fake_claude import FakeClaude
from tests.support.servers import Postgres, Redis

# Publishing stays this far ahead of the workers, so that it goes on through the faults.
_LEAD = 40
_LAST_FAULT_AT = 0.75
_LOGGED = ("will retry", "paused", "lease lost", "the store cannot be used", "event failed")

SHORT: tuple[Fault, ...] = (
    *(Cluster.answer_429, Cluster.answer_529, Cluster.answer_504, Cluster.flush_redis),
    *(Cluster.freeze_lock_holder, Cluster.restart_postgres, Cluster.kill_redis, Cluster.kill_worker),
)
FULL: tuple[Fault, ...] = (
    *SHORT * 3,
    *[Cluster.freeze_worker, Cluster.never_answer] * 2,
    Cluster.freeze_lock_holder_for_long,
)


@dataclass(frozen=True)
class Report:
    accepted: int
    events: dict[str, int]
    outcome: Outcome
    miskept: int
    unembedded: int
    waits: dict[str, list[float]]
    """The seconds from publishing to done of the events that can succeed, by what went on beside them."""
    injected: Counter[str]
    noticed: dict[str, int]
    """How often the workers logged each kind of trouble, and how often publishing was refused."""
    crashed: int
    """Workers and beat that ended without being killed."""
    seconds: float


@contextmanager
def scripted_claude(home: Path) -> Iterator[FakeClaude]:
    """Meanwhile this process and its children see neither the developer's store nor their key."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MEMLINE_", "ANTHROPIC_")) or name == "MEMLINE_MODEL_CACHE"
    }
    with FakeClaude() as claude:
        claude.extract, claude.judge = extract, same_start_replaces
        own = {"MEMLINE_HOME": str(home), "MEMLINE_MODEL_THREADS": "1", **claude.env}
        with patch.dict(os.environ, kept | own, clear=True):
            yield claude


def disturbed(
    history: History,
    faults: Sequence[Fault],
    folder: Path,
    *,
    postgres: Postgres | None,
    workers: int,
    seconds: float,
) -> Report:
    """Each round of the history meets all the faults. After `seconds`, only what was accepted is finished."""
    started, stop = time.monotonic(), Event()
    chance = random.Random(history.seed)
    plan = [fault for fault in faults if postgres or fault is not Cluster.restart_postgres]
    with ExitStack() as stack:
        # Left last: a publish that waits for a frozen worker returns once that is killed.
        pool = stack.enter_context(ThreadPoolExecutor(1))
        claude, redis = stack.enter_context(scripted_claude(folder)), stack.enter_context(Redis())
        cluster = stack.enter_context(Cluster(folder, claude, redis, postgres, chance, started + seconds))
        stack.callback(stop.set)
        cluster.start(workers)
        publishing = pool.submit(_publish, history, cluster, stop)
        with suppress(HopelessError):
            for numbers in history.rounds:
                for turn, fault in enumerate(chance.sample(plan, len(plan)), 1):
                    place = int(len(numbers) * _LAST_FAULT_AT * turn / len(plan))
                    cluster.reach(numbers[place], may_fail=len(history.doomed))
                    fault(cluster)
            cluster.reach(len(history.events), may_fail=len(history.doomed))
        stop.set()
        accepted, refused = publishing.result()
        with suppress(HopelessError):
            cluster.settle()
        log = cluster.services.log.read_text("utf-8")
        return Report(
            accepted=accepted,
            events=cluster.events(),
            outcome=history.outcome_in(cluster.memline),
            miskept=history.first(accepted).miskept_in(cluster.memline),
            unembedded=cluster.unembedded(),
            waits=_waits(history, cluster),
            injected=cluster.injected,
            noticed={each: log.count(f'"{each}"') for each in _LOGGED} | {"publish refused": refused},
            crashed=cluster.crashed(),
            seconds=time.monotonic() - started,
        )


def _waits(history: History, cluster: Cluster) -> dict[str, list[float]]:
    ended = cluster.waits()
    periods = {
        n: period for n, event in enumerate(history.events) if (period := ended.get(event["conversation_id"]))
    }
    beside = {"no fault": history.calm, "failing events": history.troubled}
    for name, freezes in sorted(cluster.freezes.items()):
        beside[f"a {name}"] = [n for n, period in periods.items() if any(map(period.overlaps, freezes))]
    return {name: [periods[n].seconds for n in numbers if n in periods] for name, numbers in beside.items()}


def _publish(history: History, cluster: Cluster, stop: Event) -> tuple[int, int]:
    """An event is accepted once `publish` returns, and is then never sent again."""
    accepted = refused = 0
    unsent = dict(history.doomed)
    while accepted < len(history.events) and not stop.is_set():
        if accepted >= cluster.finished + _LEAD:
            stop.wait(0.05)
            continue
        try:
            if doomed := unsent.get(accepted):
                cluster.memline.publish(doomed)
                del unsent[accepted]
            cluster.memline.publish(history.events[accepted])
            accepted += 1
        except StoreError:
            refused += 1
            stop.wait(0.25)
    cluster.all_published = True
    return accepted, refused


def shortcomings(report: Report, history: History) -> list[str]:
    total, history = len(history.events), history.first(report.accepted)
    ends = {"pending": 0, "done": report.accepted, "failed": len(history.doomed)}
    checks = {
        f"{report.accepted} of {total} events were accepted": report.accepted == total,
        f"the events ended as {report.events}": report.events == ends,
        f"history has {report.miskept} conversations wrong": not report.miskept,
        f"{report.unembedded} excerpts have no vector": not report.unembedded,
        f"{report.crashed} processes ended by themselves": not report.crashed,
    }
    found = [problem for problem, passed in checks.items() if not passed]
    if differing := sorted(report.outcome ^ history.expected):
        found.append(f"{len(differing)} memories are not as the history implies, such as {differing[0]}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="by default, both")
    parser.add_argument("--short", action="store_true", help="each fault once, and none of the long ones")
    for name, default in {"events": 5000, "users": 50, "workers": 3, "seed": 7, "minutes": 60}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--folder", type=Path, help="a new folder, to keep the logs and SQLite's store in")
    options = parser.parse_args()
    # The workers have sessions of their own, and would outlive a plain termination.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    history, problems = History(options.events, options.users, options.seed, doomed=True), []
    with tempfile.TemporaryDirectory(prefix="memline-faults-") as scratch:
        for database in [options.database] if options.database else ["sqlite", "postgresql"]:
            with ExitStack() as stack:
                report = disturbed(
                    history,
                    SHORT if options.short else FULL,
                    Path(options.folder or scratch, database).absolute(),
                    postgres=stack.enter_context(Postgres()) if database == "postgresql" else None,
                    workers=options.workers,
                    seconds=60 * options.minutes,
                )
            print(f"{database}: {report.events} in {report.seconds:.0f} s")
            print(f"  {_describe(report.outcome, history.first(report.accepted))}")
            for name, waits in report.waits.items():
                print(f"  beside {name}: {_spread(waits)}")
            print(f"  history: {report.miskept} conversations wrong, {report.unembedded} vectors missing")
            print(f"  injected: {dict(sorted(report.injected.items()))}")
            print(f"  noticed: {report.noticed}", flush=True)
            problems += [f"FAILED on {database}: {problem}" for problem in shortcomings(report, history)]
    print("\n".join(problems) or "passed")
    return int(bool(problems))


def _spread(waits: list[float]) -> str:
    if not waits:
        return "no event"
    median, high, longest = np.percentile(waits, [50, 95, 100])
    return (
        f"{len(waits):,} events took {median:.1f} s, 95% within {high:.1f} s and all within {longest:.1f} s"
    )


def _describe(outcome: Outcome, history: History) -> str:
    current, sources = sum(each.current for each in outcome), sum(len(each.sources) for each in outcome)
    wrong = len(outcome ^ history.expected)
    return f"{len(outcome):,} memories, {current:,} current, {sources:,} sources; {wrong} not as expected"


if __name__ == "__main__":
    sys.exit(main())
