"""A keyless backfill with the default models, and how much of its time is spent inside them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.histories import conversations, write_export
from benchmarks.performance.bench import Bench
from benchmarks.performance.beside_peer import Results
from memline import Memline
from memline.models.graph import Graph

_INVENTED_CONVERSATIONS = 300


@contextmanager
def _timed(method: str) -> Iterator[list[float]]:
    original, seconds = getattr(Graph, method), []

    def timed(*arguments: Any, **options: Any) -> Any:
        began = time.perf_counter()
        result = original(*arguments, **options)
        seconds.append(time.perf_counter() - began)
        return result

    with patch.object(Graph, method, timed):
        yield seconds


def backfill(bench: Bench, transcripts: list[Path]) -> Results:
    """Loading the models is inside the time. With no `transcripts`, it reads an invented history."""
    with bench.scratch() as home, _timed("__init__") as loading, _timed("run") as running:
        if not transcripts:
            transcripts = [home / "history.json"]
            write_export(transcripts[0], conversations(_INVENTED_CONVERSATIONS))
        with Memline(home=home, extractor="local") as memline:
            began, cpu = time.perf_counter(), time.process_time()
            messages = memline.backfill(transcripts).new_messages
            seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    figures = {"messages": messages, "seconds": seconds, "cpu_seconds": cpu, "per_second": messages / seconds}
    yield "backfill", figures | {"loading_seconds": sum(loading), "running_seconds": sum(running)}
