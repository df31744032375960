"""What monitoring costs: recording one measurement, and a scrape of a store with many model calls."""

import argparse
import random
import tempfile
import time

from memline import Memline
from memline.monitoring.prometheus import Exposition
from memline.store.tables.spend import usage
from memline.telemetry.metrics import RECALL_SECONDS
from tests.support.chats import Clock

MEASUREMENTS = 100_000
ROWS_AT_ONCE = 10_000


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def add_calls(runtime, count):
    chance = random.Random(1)
    shared = {"at": runtime.clock(), "model": "m", "cost": 0.0004, "input_tokens": 2000, "output_tokens": 300}
    for start in range(0, count, ROWS_AT_ONCE):
        rows = [
            shared | {"purpose": chance.choice(["extract", "judge"]), "seconds": chance.uniform(0.5, 8)}
            for _ in range(min(ROWS_AT_ONCE, count - start))
        ]
        with runtime.database.write() as connection:
            connection.execute(usage.insert(), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    calls, clock = parser.parse_args().calls, Clock()
    with (
        tempfile.TemporaryDirectory() as home,
        Memline(home=home, database_url=None, broker_url=None, record_metrics=True, clock=clock) as memline,
    ):
        runtime = memline._runtime
        observe = runtime.recorder.observe
        seconds = cpu_seconds(lambda: [observe(RECALL_SECONDS, 0.008) for _ in range(MEASUREMENTS)])
        print(f"Recording one measurement: {seconds / MEASUREMENTS * 1e6:.1f} µs of CPU")
        add_calls(runtime, calls)
        exposition = Exposition(runtime)
        print(f"First scrape, {calls:,} model calls: {cpu_seconds(exposition.render) * 1000:,.0f} ms of CPU")
        clock.advance(hours=1)
        exposition.render()
        print(f"A later scrape: {cpu_seconds(exposition.render) * 1000:,.0f} ms of CPU")


if __name__ == "__main__":
    main()
