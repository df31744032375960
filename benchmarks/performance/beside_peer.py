"""The rows that compare memline with mem0, and recall on large stores."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.performance.bench import Bench
from benchmarks.performance.trial import Figures
from benchmarks.performance.workload import USER

Results = Iterator[tuple[str, Figures]]

COMMAND = (sys.executable, "-m", "memline")
_QUESTION = "Which database does the billing service use?"
_HEAVY = {"onnxruntime", "tokenizers", "torch", "anthropic"}


def ingest(bench: Bench, sizes: list[int], conversations: int, runs: int) -> Results:
    def trial(system: str, size: int) -> Figures:
        with bench.scratch(system, size) as store:
            return bench.trial(system, store, "ingest", conversations)

    return _in_turns(bench.systems(), trial, sizes, runs)


def recall(bench: Bench, sizes: list[int], questions: int, runs: int) -> Results:
    def trial(system: str, size: int) -> Figures:
        # The peer's times hardly vary, and each is long.
        asked = questions if system.startswith("memline") else questions // 5
        return bench.trial(system, bench.store(system, size), "recall", asked)

    systems = [each for each in bench.systems() if each != "memline-history"]
    return _in_turns(systems, trial, [size for size in sizes if size], runs)


def _in_turns(
    systems: list[str], trial: Callable[[str, int], Figures], sizes: list[int], runs: int
) -> Results:
    """The systems take turns, so that a machine whose speed drifts favours none of them."""
    for size in sizes:
        rounds = [{system: trial(system, size) for system in systems} for _ in range(runs)]
        for system in systems:
            yield f"{system} {size}", medians([each[system] for each in rounds])


def large(bench: Bench, memories: int, users: int, questions: int) -> Results:
    for system in bench.systems("memline", "memline-default"):
        store = _in_file_cache(bench.store(system, memories))
        yield f"{system} {memories}", bench.trial(system, store, "recall", questions)
    store = _in_file_cache(bench.store("memline", 1000, users))
    yield f"memline {users} users", bench.trial("memline", store, "recall", questions, min(users, 100))


def _in_file_cache(store: Path) -> Path:
    with (store / "memline.db").open("rb") as file:
        while file.read(2**24):
            pass
    return store


def cold(bench: Bench, memories: int, runs: int) -> Results:
    """memline is timed until its command has ended, and the peer only until its search returns."""
    for system in bench.systems("memline", "memline-default", "mem0"):
        store = bench.store(system, memories)
        yield f"{system} {memories}", medians([_first_answer(bench, system, store) for _ in range(runs)])
    environment = bench.environment("memline") | {"MEMLINE_HOME": str(bench.store("memline", memories))}
    for argument in ("--help", "status"):
        began = time.perf_counter()
        log = subprocess.run(
            [*COMMAND, argument],
            env=environment | {"PYTHONPROFILEIMPORTTIME": "1"},
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        heavy = _HEAVY & {line.rpartition("|")[2].strip() for line in log.splitlines()}
        yield argument, {"seconds": time.perf_counter() - began, "model_libraries": len(heavy)}


def _first_answer(bench: Bench, system: str, store: Path) -> Figures:
    if system != "mem0":
        environment = bench.environment(system) | {"MEMLINE_HOME": str(store), "MEMLINE_USER": USER}
        return timed_command(environment, "recall", _QUESTION)
    began = time.time()
    figures = bench.trial(system, store, "first_search", _QUESTION)
    return {"seconds": figures["answered_at"] - began, "cpu_seconds": figures["cpu_seconds"]}


def timed_command(environment: dict[str, str], *arguments: str, given: str = "") -> Figures:
    began, used = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(
        [*COMMAND, *arguments], input=given, env=environment, capture_output=True, text=True
    )
    if done.returncode or not done.stdout:
        sys.exit(f"memline {arguments[0]} gave no result: {done.stderr}")
    return {"seconds": time.perf_counter() - began, "cpu_seconds": sum(os.times()[2:4]) - used}


def medians(runs: list[Figures]) -> Figures:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}
