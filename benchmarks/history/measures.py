"""Measuring in CPU time, which other work on the machine disturbs far less than the clock."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
Figures = dict[str, float]

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MEMLINE_MODEL_THREADS", "MEMPALACE_EMBEDDING_THREADS"), "1"
)


def cpu_seconds(work: Callable[[], T]) -> tuple[float, T]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def spread(name: str, seconds: Iterable[float]) -> Figures:
    times = [1000 * each for each in seconds]
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return {f"{name}_median_ms": statistics.median(times), f"{name}_p95_ms": p95}


def in_a_process(*arguments: object, python: str = sys.executable, **variables: str) -> tuple[float, str]:
    """Its CPU seconds and its output. It has one thread for models, and none of the developer's settings."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("MEMLINE_") or k == "MEMLINE_MODEL_CACHE"}
    before = sum(os.times()[2:4])
    done = subprocess.run(
        [python, "-m", *map(str, arguments)],
        env=kept | _ONE_THREAD | variables,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{arguments[0]} failed:\n{done.stdout}{done.stderr}")
    return sum(os.times()[2:4]) - before, done.stdout


def report(case: str, figures: Figures) -> None:
    print(f"{case}:", ", ".join(f"{name} {round(value, 2):,}" for name, value in figures.items()), flush=True)


def serve(tasks: Iterable[Callable[..., Any]]) -> None:
    """Run the task that the command line names, and print its result as JSON."""
    name, *arguments = sys.argv[1:]
    print(json.dumps({each.__name__: each for each in tasks}[name](*arguments)))
