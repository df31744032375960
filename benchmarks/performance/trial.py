"""One task for one system, in a process of its own. It prints its figures as JSON.

python -m benchmarks.performance.trial SYSTEM FOLDER TASK [ARGUMENT ...]
"""

import gc
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.performance import workload
from benchmarks.performance.model_service import usage
from benchmarks.performance.systems import Ours, System, open_system

Figures = dict[str, float]

_WARM_UP = 3


def seed(system: System, corpus: str) -> Figures:
    with np.load(corpus) as saved:
        system.seed(saved["texts"].tolist(), saved["vectors"])
    return {}


def ingest(system: System, number: str) -> Figures:
    """One conversation at a time, as a chat product sends them, so nothing is saved by batching."""
    events, total, url = workload.conversations(), int(number), os.environ["ANTHROPIC_BASE_URL"]
    for event in islice(events, _WARM_UP):
        system.add(event)
    measured, before = list(islice(events, total)), usage(url)
    gc.collect()  # Or one system would be charged for the full collection that its imports have made due.
    cpu, wall = time.process_time(), time.perf_counter()
    for event in measured:
        system.add(event)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    sent = (total + _WARM_UP) * workload.MEMORIES_PER_CONVERSATION
    # The peer drops a statement that it already holds word for word.
    if system.stored() < 0.8 * sent:
        sys.exit(f"only {system.stored()} of {sent} statements were stored")
    chat = sum(len(message["content"]) for event in measured for message in event["messages"])
    sums = {"cpu_ms": cpu * 1000, "wall_ms": wall * 1000, "chat_characters": chat, **usage(url) - before}
    return {name: value / total for name, value in sums.items()}


def recall(system: System, number: str, active_users: str = "1") -> Figures:
    """In CPU time."""
    questions, users = workload.questions(), [f"u{n}" for n in range(int(active_users))]
    for user in users:
        system.search("What did we decide?", user)
    for question in islice(questions, _WARM_UP):
        system.search(question, users[0])
    floor = _floor(system) if isinstance(system, Ours) else None
    times, floors, hits = [], [], 0
    for turn, question in enumerate(islice(questions, int(number))):
        began = time.process_time()
        hits += system.search(question, users[turn % len(users)])
        times.append((time.process_time() - began) * 1000)
        floors += [floor(question)] if floor else []
    if not hits:
        sys.exit("nothing was found")
    figures = {"median_ms": statistics.median(times), "p95_ms": float(np.percentile(times, 95))}
    figures["hits"] = hits / len(times)
    return figures | ({"floor_ms": statistics.median(floors)} if floors else {})


def _floor(system: Ours) -> Callable[[str], float]:
    """Times the least that an exact search can do: embed the question, and scan one user's vectors."""
    from memline.store import users

    runtime = system.memline._runtime
    with (
        runtime.database.read() as connection,
        runtime.indexes.current(connection, users.get(connection, workload.USER)) as index,
    ):
        vectors = index.vectors

    def milliseconds(question: str) -> float:
        runtime.embedder.drop_recent()
        began = time.process_time()
        vectors @ runtime.embedder.embed([question])[0]
        return (time.process_time() - began) * 1000

    return milliseconds


def first_search(system: System, question: str) -> Figures:
    """The time is taken here, so that the peer is not charged for shutting down."""
    if not system.search(question, workload.USER):
        sys.exit("nothing was found")
    return {"answered_at": time.time(), "cpu_seconds": time.process_time()}


def main(name: str, folder: str, task: str, *arguments: str) -> None:
    tasks: list[Callable[..., Figures]] = [seed, ingest, recall, first_search]
    system = open_system(name, Path(folder))
    print(json.dumps({each.__name__: each for each in tasks}[task](system, *arguments)))
    system.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
