"""How long each Claude Code hook takes: `python -m benchmarks.hooks [--memories N] [--runs N]`.

Each run is the installed command in a shell, timed from its start until its output closes.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.year import Clock, store_day
from memline import Memline
from memline.integrations.claude_code.hook import END, PROMPT, PYTHON, START
from memline.integrations.claude_code.settings import hook_command
from memline.telemetry import hook_log
from memline.text.clock import utc_now

_POLL_SECONDS = 0.05


class Bench:
    def __init__(self, folder: Path, memories: int) -> None:
        self.home = folder / "home"
        self._folder = folder
        self._runs = 0
        with Memline(home=self.home, extractor="local", clock=Clock(utc_now())) as memline:
            store_day(memline, "default", memories, random.Random(0))
            memline.maintain_due()
            self._prompts = [each.content for each in memline.memories(limit=100)]

    def report(self, label: str, event: str, runs: int) -> None:
        self._run(event)  # Compiles modules and fills the file cache, as any earlier prompt would have.
        walls, cpus, answered = zip(*(self._run(event) for _ in range(runs)), strict=True)
        print(
            f"{label:<28} median {statistics.median(walls):4.0f} ms, slowest {max(walls):4.0f} ms, "
            f"CPU {statistics.median(cpus):4.0f} ms, injected in {sum(answered)} of {runs}",
            flush=True,
        )

    @contextmanager
    def serving(self) -> Iterator[None]:
        command = [*PYTHON, "-m", "memline", "serve", "--port", "0"]
        environment = os.environ | {"MEMLINE_HOME": str(self.home)}
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
            try:
                while not (self.home / "server.json").exists():
                    if server.poll() is not None:
                        raise SystemExit("`memline serve` did not start")
                    time.sleep(_POLL_SECONDS)
                self._run(PROMPT, MEMLINE_HOOK_SECONDS="600")  # Waits for the server's model.
                yield
            finally:
                server.terminate()

    def _run(self, event: str, **settings: str) -> tuple[float, float, bool]:
        self._runs += 1
        # Every other prompt names a file, which costs a search for secrets and dilutes its keywords.
        lead = "In src/orders/migrations/0042_add_index.py: " * (self._runs % 2)
        payload = {
            "hook_event_name": event,
            "session_id": f"s{self._runs}",
            "transcript_path": str(self._folder / f"s{self._runs}.jsonl"),
            "cwd": str(self._folder),
            "prompt": lead + self._prompts[self._runs % len(self._prompts)],
        }
        used, started = _children_seconds(), time.perf_counter()
        output = subprocess.check_output(
            hook_command(self.home, None),
            shell=True,
            input=json.dumps(payload).encode(),
            env=os.environ | settings,
        )
        wall, cpu = time.perf_counter() - started, _children_seconds() - used
        # The next run must not compete with the work that this one detached.
        detached = str((self.home / "claude-code").resolve())
        while any(each.info["cwd"] == detached for each in psutil.process_iter(["cwd"])):
            time.sleep(_POLL_SECONDS)
        return wall * 1000, cpu * 1000, bool(output)


def _children_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=2000, help="at least 100")
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), max(options.memories, 100))
        bench.report("End or compaction", END, options.runs)
        bench.report("Start, without a server", START, options.runs)
        bench.report("Prompt, from keywords", PROMPT, options.runs)
        with bench.serving():
            bench.report("Prompt, through the server", PROMPT, options.runs)
        for failure in hook_log.recent(bench.home, utc_now()):
            print(f"Failed {failure.times} times: {failure.hook}: {failure.reason}")


if __name__ == "__main__":
    main()
