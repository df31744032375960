"""What a backfill costs: `python -m benchmarks.backfill [memory] [scaling] [live]`.

Each figure comes from a process of its own on a new SQLite store. The back end is the keyless one or,
with `--fake-claude`, a local stand-in for Claude that answers at once and whose CPU is not counted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.histories import conversations, is_statement, write_export
from memline import Memline
from tests.support.chats import same_start_replaces
from tests.support.fake_claude import FakeClaude
from tests.support.fake_claude_answers import every_sentence
from tests.support.processes import Services
from tests.support.servers import Redis, eventually

_MODEL_LIBRARIES = ("onnxruntime", "torch", "tokenizers", "anthropic")
_NOTE_MODELS = (
    "import atexit, sys; "
    f"atexit.register(lambda: print(*(m for m in {_MODEL_LIBRARIES} if m in sys.modules), file=sys.stderr)); "
)
_COMMAND = "from memline.cli import main; main()"
_STORE_ONLY = (
    "from memline import Memline; from memline.cli.output import print_json; "
    "print_json(Memline().backfill(sys.argv[1], wait=False))"
)


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    model_libraries: str
    summary: dict[str, Any]

    def __str__(self) -> str:
        return (
            f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, peak {self.peak_megabytes:.0f} MB, "
            f"model libraries: {self.model_libraries or 'none'}"
        )


def measure(code: str, *arguments: object, home: Path) -> Measured:
    command = [sys.executable, "-c", _NOTE_MODELS + code, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=out, stderr=errors, env=os.environ | {"MEMLINE_HOME": str(home)}
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(errors.read())
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        libraries = errors.read().splitlines()[-1]
        return Measured(seconds, used.ru_utime + used.ru_stime, peak, libraries, json.load(out))


def memory(folder: Path, megabytes: int) -> None:
    """Read a large export and store all of it in the ledger, which needs no model."""
    export = folder / "large.json"
    history = conversations(None, tool_characters=40_000)
    written = write_export(export, history, stop_at_bytes=megabytes * 10**6)
    stored = measure(_STORE_ONLY, export, home=folder / "large")
    if stored.summary["events"]["pending"] != written:
        sys.exit(f"{written} conversations were written, but the summary is {stored.summary}")
    print(f"Reading and storing {export.stat().st_size / 1e6:,.0f} MB ({written:,} conversations): {stored}")


def scaling(folder: Path, sizes: list[int]) -> None:
    """Import one user's history to the end, and then import the same file again."""
    for size in sizes:
        export, home = folder / f"{size}.json", folder / str(size)
        write_export(export, conversations(size))
        first, second = (
            measure(_COMMAND, "backfill", export, "--json", "--yes", home=home) for _ in range(2)
        )
        if (first.summary["events"]["done"], second.summary["known"]) != (size, size):
            sys.exit(f"not all was imported once: {first.summary}, then {second.summary}")
        print(f"{size:,} conversations, {first.summary['new_messages']:,} messages from the user")
        print(f"  first: {first}; {first.summary['memories']}")
        print(f"  CPU for a conversation: {1000 * first.cpu_seconds / size:.1f} ms")
        print(f"  again: {second}")
        print(
            f"  again, of the first: 1/{first.seconds / second.seconds:.0f} of the time, "
            f"1/{first.cpu_seconds / second.cpu_seconds:.0f} of the CPU"
        )


def live(folder: Path, backlog: int) -> None:
    """Time live conversations of the same user while one worker is busy with a backfill."""
    export = folder / "backlog.json"
    write_export(export, conversations(backlog + 200))
    with Redis() as redis, Services(folder / "worker.log") as services:
        os.environ |= {"MEMLINE_HOME": str(folder / "live"), "MEMLINE_BROKER_URL": redis.url}
        with Memline() as memline:
            memline.backfill(export)
            services.start("worker")
            services.start("beat")
            eventually(lambda: memline.status().memories, seconds=300)
            for city in ("Bergen", "Turin", "Ghent", "Malmo", "Split"):
                behind, started = memline.status().events["pending"], time.perf_counter()
                receipt = memline.publish({"messages": [{"role": "user", "content": f"I live in {city}."}]})
                while (event := memline.event(receipt.event_id or 0)).state == "pending":
                    time.sleep(0.05)
                seconds = time.perf_counter() - started
                print(f"Behind {behind:,} events: {event.state} in {seconds:.2f} s, {event.outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="memory, scaling or live; by default, all")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--conversations", type=int, nargs="+", default=[1000, 3000, 10_000])
    parser.add_argument("--backlog", type=int, default=5000)
    parser.add_argument("--fake-claude", action="store_true")
    options = parser.parse_args()
    parts = {
        "memory": lambda folder: memory(folder, options.megabytes),
        "scaling": lambda folder: scaling(folder, options.conversations),
        "live": lambda folder: live(folder, options.backlog),
    }
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part named {unknown.pop()}")
    for name in ("MEMLINE_DATABASE_URL", "MEMLINE_BROKER_URL"):
        os.environ.pop(name, None)
    with FakeClaude() as fake:
        fake.extract = lambda turns: [m for m in every_sentence(turns) if is_statement(m["content"])]
        fake.judge = same_start_replaces
        fake.requests = deque(maxlen=0)
        os.environ.update(fake.env, MEMLINE_EXTRACTOR="claude" if options.fake_claude else "local")
        for name, part in parts.items():
            if name in (options.parts or parts):
                with tempfile.TemporaryDirectory() as folder:
                    part(Path(folder))


if __name__ == "__main__":
    main()
