"""The rows that run docker-compose.yml's own commands, as local processes on PostgreSQL and Redis."""

import os
import time
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import psutil
import yaml

from benchmarks.performance import workload
from benchmarks.performance.bench import Bench
from benchmarks.performance.beside_peer import Results
from benchmarks.performance.trial import Figures
from memline import Memline
from tests.support.processes import Services
from tests.support.servers import ROOT, Postgres, Redis, eventually, free_port, listening

_ONCE = ("worker-upkeep", "beat")
_USERS = 50
_WARM_UP_PER_SET = 6
_STATEMENTS = """SELECT calls, total_exec_time, query FROM pg_stat_statements
    WHERE dbid <> (SELECT oid FROM pg_database WHERE datname = 'postgres') ORDER BY total_exec_time DESC"""


def _commands() -> dict[str, list[str]]:
    """Of the memline services that keep running."""
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text("utf-8"))["services"]
    lasting = {name: each for name, each in services.items() if each["restart"] != "no"}
    return {name: each["command"][1:] for name, each in lasting.items() if each["image"] == "memline:local"}


@contextmanager
def _installation(
    bench: Bench, postgres: Postgres, extractor: str
) -> Iterator[tuple[Memline, Services, dict[str, str]]]:
    with bench.scratch() as home, Redis() as redis, Services(home / "services.log") as services:
        settings = {"home": str(home), "extractor": extractor, "model_threads": "1"}
        settings |= {"broker_url": redis.url, "database_url": postgres.new_database()}
        with Memline(**settings) as memline:
            memline.status()
            yield memline, services, {f"MEMLINE_{name.upper()}": value for name, value in settings.items()}


def _family(pids: Iterable[int]) -> list[psutil.Process]:
    return [
        each for parent in map(psutil.Process, pids) for each in (parent, *parent.children(recursive=True))
    ]


def _cpu_seconds(pids: Iterable[int]) -> float:
    return float(sum(sum(each.cpu_times()[:4]) for each in _family(pids)))


def compose(bench: Bench) -> Results:
    """Keyless, once every process has loaded what it ever loads. Pages that they share count once."""
    port = str(free_port())
    local = {"0.0.0.0": "127.0.0.1", "7317": port}
    with Postgres() as postgres, _installation(bench, postgres, "local") as (memline, services, variables):
        started = {
            name: services.start(*(local.get(each, each) for each in command), **variables).pid
            for name, command in _commands().items()
        }
        for event in islice(workload.conversations(), 12):
            memline.publish(event)
        memline.drain()
        eventually(lambda: listening(int(port)))
        key = memline.create_key(user=workload.USER)
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        for route in ("recall", "search"):
            url = f"http://127.0.0.1:{port}/v1/{route}"
            urllib.request.urlopen(urllib.request.Request(url, b'{"query": "Who owns it?"}', headers)).close()
        with memline._runtime.database.write() as connection:
            connection.exec_driver_sql("DELETE FROM jobs")  # They first ran on an empty store.
        eventually(lambda: _has_probed(memline), seconds=400)
        held = {name: [each.memory_full_info() for each in _family([pid])] for name, pid in started.items()}
    held["together"] = [part for parts in held.values() for part in parts]
    for name, parts in held.items():
        yield (
            name,
            {
                "mb": sum(each.pss for each in parts) / 1e6,
                "resident_mb": sum(each.rss for each in parts) / 1e6,
            },
        )


def _has_probed(memline: Memline) -> bool:
    time.sleep(1)
    with memline._runtime.database.read() as connection:
        done = "SELECT count(*) FROM jobs WHERE name = 'probe' AND last_success_at IS NOT NULL"
        return bool(connection.exec_driver_sql(done).scalar_one())


def postgresql(bench: Bench, sets: list[int], events: int) -> Results:
    """From the first publish until all is done, history's vectors too, with a model that answers at once."""
    with Postgres() as postgres:
        postgres.execute("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements")
        postgres.stop()
        postgres.start()
        postgres.execute("CREATE EXTENSION pg_stat_statements")
        for count in sets:
            yield f"{count} sets of workers", _throughput(bench, postgres, count, events)


def _throughput(bench: Bench, postgres: Postgres, sets: int, events: int) -> Figures:
    with _installation(bench, postgres, "claude") as (memline, services, variables):
        pids = {
            name: [
                services.start(*command, **variables, MEMLINE_LOG_LEVEL="info").pid
                for _ in range(1 if name in _ONCE else sets)
            ]
            for name, command in _commands().items()
            if name != "server"
        }
        started = sum(map(len, pids.values()))
        eventually(lambda: services.log.read_text("utf-8").count(' starting"') == started, seconds=300)
        for event in islice(workload.conversations(_USERS, "warm"), _WARM_UP_PER_SET * sets):
            memline.publish(event)
        memline.drain()
        [(checkpointer,)] = postgres.execute(
            "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
        )
        pids["database"] = [psutil.Process(checkpointer).ppid()]

        def used() -> Figures:
            return {name: _cpu_seconds(each) for name, each in pids.items()} | {
                "publisher": time.process_time()
            }

        postgres.execute("SELECT pg_stat_statements_reset()")
        before, began, load = used(), time.perf_counter(), os.getloadavg()[0]
        for event in islice(workload.conversations(_USERS), events):
            memline.publish(event)
        memline.drain()
        seconds, after = time.perf_counter() - began, used()
        statements = postgres.execute(_STATEMENTS)
        if (ended := memline.status().events)["done"] != events + _WARM_UP_PER_SET * sets:
            raise SystemExit(f"not every event was done: {ended}")
    lines = (
        f"{calls / events:.2f}\t{ms / events:.3f}\t{' '.join(query.split())}\n"
        for calls, ms, query in statements
    )
    (bench.folder / f"statements-{sets}.tsv").write_text("".join(lines), "utf-8")
    return {
        "per_second": events / seconds,
        "statements": sum(calls for calls, _, _ in statements) / events,
        **{f"{name}_cpu_ms": (after[name] - before[name]) * 1000 / events for name in before},
        "load_before": load,
    }
