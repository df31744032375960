"""The rows that need Redis: throughput with a slow model, memory, and publishing to a frozen broker."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

import psutil

from benchmarks.performance import workload
from benchmarks.performance.bench import Bench
from benchmarks.performance.beside_peer import COMMAND, Results, medians, timed_command
from benchmarks.performance.model_service import model_service, usage
from benchmarks.performance.trial import Figures
from memline import Memline, MemoryType
from memline.domain.events import Conversation
from memline.domain.extraction import Candidate
from memline.domain.work import Draft, MessageKey, Priority, Stage, Work
from memline.ingest.intake import Intake
from memline.store.queue import ledger, progress
from tests.support.servers import Redis

_MODEL_SECONDS = 2
_POLL_SECONDS = 0.1
_SAMPLES = 10


@contextmanager
def _service(environment: dict[str, str], *arguments: str) -> Iterator[psutil.Process]:
    with subprocess.Popen(
        [*COMMAND, *arguments], env=environment | {"MEMLINE_LOG_LEVEL": "warning"}
    ) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def _worker(stages: str, concurrency: int) -> list[str]:
    return ["worker", f"--concurrency={concurrency}", *(f"--stage={stage}" for stage in stages.split())]


@contextmanager
def _deployment(bench: Bench) -> Iterator[tuple[Memline, dict[str, str]]]:
    """A new store with the default model and a broker, and the variables that lead a worker to them."""
    with bench.scratch() as home, Redis() as redis, Memline(home=home, broker_url=redis.url) as memline:
        shared = {"MEMLINE_HOME": str(home), "MEMLINE_BROKER_URL": redis.url}
        yield memline, bench.environment("memline-default") | shared


def _megabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 1e6)


def _cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def throughput(bench: Bench, conversations: int) -> Results:
    """From the first publish until the last event is done, with workers that are already warm."""
    yield "1 in flight", _run(bench, 1, 4, users=4)
    yield "32 in flight, across users", _run(bench, 32, conversations, users=conversations)
    yield "32 in flight, one user's backfill", _run(bench, 32, conversations, users=1)


def _run(bench: Bench, in_flight: int, conversations: int, *, users: int) -> Figures:
    with (
        model_service(_MODEL_SECONDS) as model,
        _deployment(bench) as (memline, shared),
        ExitStack() as stack,
    ):
        layout = {
            "calling": ("extract conflicts", in_flight),
            "embedding": ("embed", 1),
            "storing": ("dedupe write sweep", 1),
        }
        workers = {
            name: stack.enter_context(_service(shared | model, *_worker(*each)))
            for name, each in layout.items()
        }
        stack.enter_context(_service(shared, "beat"))
        memline.publish(next(workload.conversations(seed="warm")) | {"user": "warm"})
        memline.drain()
        before, cpu = usage(model["ANTHROPIC_BASE_URL"]), sum(map(_cpu_seconds, workers.values()))
        began = time.perf_counter()
        for event in islice(workload.conversations(users), conversations):
            Intake(memline._runtime, Conversation.parse(event)).commit(
                Priority.BACKFILL if users == 1 else Priority.LIVE
            )
        memline.drain()
        seconds, cpu = time.perf_counter() - began, sum(map(_cpu_seconds, workers.values())) - cpu
        if (events := memline.status().events)["done"] != conversations + 1:
            raise SystemExit(f"not every event was done: {events}")
        return {
            "per_second": conversations / seconds,
            "calls": (usage(model["ANTHROPIC_BASE_URL"]) - before)["calls"] / conversations,
            "workers_cpu_ms": cpu * 1000 / conversations,
        } | {f"{name}_mb": _megabytes(process) for name, process in workers.items()}


def memory(bench: Bench, events: int) -> Results:
    """An embedding worker's resident memory, as it works through events of one new statement each."""
    said = workload.statements("embedded")
    with _deployment(bench) as (memline, shared), _service(shared, *_worker("embed", 8)) as worker:
        runtime, share = memline._runtime, events // _SAMPLES
        for sample in range(1, _SAMPLES + 1):
            with runtime.database.write() as connection:
                for _, text in islice(said, share):
                    candidate = Candidate(
                        type=MemoryType.FACT, content=text, quote=text, confidence=1, position=0
                    )
                    draft = Draft(
                        candidate=candidate, message=MessageKey(fingerprint=""), said_at=runtime.clock()
                    )
                    work = [Work(drafts=[draft])]
                    ledger.add(connection, work, user=workload.USER, now=runtime.clock(), stage=Stage.EMBED)
            while not (runtime.broker and runtime.broker.wake([Stage.EMBED] * share)):
                time.sleep(_POLL_SECONDS)
            while Stage.EMBED in _pending(memline):
                time.sleep(1)
            yield f"after {sample * share} events", {"mb": _megabytes(worker)}


def _pending(memline: Memline) -> set[Stage]:
    with memline._runtime.database.read() as connection:
        return set(progress.backlog(connection, memline._runtime.clock()))


def frozen(bench: Bench, runs: int) -> Results:
    """`memline publish`, from its start to its end, while Redis accepts connections and answers nothing."""
    with bench.scratch() as home, Redis() as redis:
        environment = os.environ | {"MEMLINE_HOME": str(home), "MEMLINE_BROKER_URL": redis.url}
        events = map(json.dumps, workload.conversations())

        def publish() -> Figures:
            return timed_command(environment, "publish", "-", given=next(events))

        publish()  # Creates the store.
        yield "Redis answering", medians([publish() for _ in range(runs)])
        redis.process.send_signal(signal.SIGSTOP)
        yield "Redis frozen", medians([publish() for _ in range(runs)])
