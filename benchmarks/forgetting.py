"""How long forgetting one memory, exporting and importing take in a SQLite store of a given size.

python -m benchmarks.forgetting --memories 10000
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from memline import Memline
from memline.domain.memory import MemoryType, Origin
from memline.domain.records import Record, Saying, Wording
from memline.store.database import in_chunks

VECTOR_BYTES = 384 * 4


def fill(memline: Memline, count: int) -> None:
    """Sentences of ten made-up words, with vectors of the default model's size."""
    chance, directions = random.Random(1), np.random.default_rng(1)
    for numbers in in_chunks(range(count)):
        with memline._runtime.editing("default", actor="benchmark") as editor:
            for number in numbers:
                key, text = f"{number:012x}", " ".join(f"word{chance.randrange(5000)}" for _ in range(10))
                vector = directions.standard_normal(VECTOR_BYTES // 4, np.float32)
                record = Record(id=key, project=None, stored_at=editor.now)
                record.wordings[key] = Wording(
                    id=key,
                    digest=key,
                    content=text,
                    tags=[],
                    vector=(vector / np.linalg.norm(vector)).tobytes(),
                )
                record.sayings[key] = Saying(
                    id=key,
                    wording_id=key,
                    origin=Origin.REMEMBER,
                    type=MemoryType.FACT,
                    confidence=1,
                    said_at=editor.now,
                    quote=text,
                )
                editor.add(record)
            editor.save()


@contextmanager
def timed(name: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{name}: {time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    count = parser.parse_args().memories
    with (
        tempfile.TemporaryDirectory() as folder,
        Memline(home=Path(folder, "old"), database_url=None) as old,
        Memline(home=Path(folder, "new"), database_url=None) as new,
    ):
        fill(old, count)
        new.memories()
        old.forget(f"{0:012x}")
        print(f"{count:,} memories, {Path(old._runtime.database.name).stat().st_size / 1e6:.0f} MB")
        with timed("forget one"):
            old.forget(f"{1:012x}")
        with timed("export"):
            old.export(Path(folder, "export.jsonl"))
        with timed("import"):
            new.load(Path(folder, "export.jsonl"))


if __name__ == "__main__":
    main()
