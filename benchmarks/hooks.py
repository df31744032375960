"""How long each hook takes: `python -m benchmarks.hooks [--home FOLDER | --memories N] [--runs N]`.

Each run is the installed command, timed from its start until its output closes, in turns with a Python
that does nothing. With --home, it works on a copy of that SQLite home and asks what its user once asked.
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
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.year import Clock, store_day
from memline import Memline
from memline.config import HOOKS_FOLDER
from memline.integrations.assistants.invocation import Invocation
from memline.integrations.hooks import launcher, line
from memline.integrations.hooks.call import END, PROMPT, START
from memline.telemetry import hook_log
from memline.text.clock import utc_now

_POLL_SECONDS = 0.05
_QUIET_SECONDS = 2
_AIM_MILLISECONDS = 100
_LEAST_PROMPT_WORDS = 4


class Run(NamedTuple):
    wall: float
    cpu: float
    injected: bool


class Bench:
    def __init__(self, folder: Path, source: Path | None, memories: int, user: str | None) -> None:
        self.home = folder / "home"
        self._folder = folder
        self._runs = 0
        if source:
            self.home.mkdir()
            with Memline(home=source) as original:
                original.admin.back_up(self.home / "memline.db")
        with Memline(home=self.home, extractor="local", clock=Clock(utc_now())) as memline:
            user = user or memline.settings.user
            if not source:
                store_day(memline, user, memories, random.Random(0))
            memline.drain()
            memline.maintain_due()
            self._prompts = _prompts(memline, user)
        random.Random(0).shuffle(self._prompts)
        self._command = Invocation(self.home, user).words("hook")

    def report(self, label: str, event: str, runs: int, *, resident: bool) -> float:
        """Returns how many milliseconds the median run takes beyond a bare Python."""
        self._hook(event, resident)  # Compiles modules and fills the file cache, as an earlier prompt would.
        process = self._await_resident() if resident else None
        hooks, bares, served = [], [], _seconds_of(process)
        for _ in range(runs):
            bares.append(_timed([*launcher.PYTHON, "-c", ""], b"", {}))
            hooks.append(self._hook(event, resident))
        served = (_seconds_of(process) - served) * 1000 / runs
        (walls, cpus, injected), (bare_walls, bare_cpus, _) = (
            zip(*hooks, strict=True),
            zip(*bares, strict=True),
        )
        median, bare = statistics.median(walls), statistics.median(bare_walls)
        print(
            f"{label:<24} median {median:4.0f} ms (bare {bare:.0f}), slowest {max(walls):4.0f} ms, "
            f"CPU {statistics.median(cpus):4.0f} ms (bare {statistics.median(bare_cpus):.0f}) "
            f"+ {served:.0f} in the resident process, injected in {sum(injected)} of {runs}",
            flush=True,
        )
        return median - bare

    def _await_resident(self) -> psutil.Process:
        """It has loaded its models once it falls quiet."""
        while not (address := line.address_of(self.home)):
            if not self._detached():
                raise SystemExit("the resident process did not start")
            time.sleep(_POLL_SECONDS)
        process = psutil.Process(address.pid)
        while process.cpu_percent(_QUIET_SECONDS) > 3:
            pass
        return process

    def _hook(self, event: str, resident: bool) -> Run:
        self._runs += 1
        prompt, project = self._prompts[self._runs % len(self._prompts)]
        payload = {
            "hook_event_name": event,
            "session_id": f"s{self._runs}",
            "transcript_path": str(self._folder / f"s{self._runs}.jsonl"),
            "cwd": project or str(self._folder),
            "prompt": prompt,
        }
        settings = {"MEMLINE_RESIDENT_MINUTES": "5" if resident else "0"}
        run = _timed(self._command, json.dumps(payload).encode(), settings)
        # The next run must not compete with the work that this one detached.
        while not resident and self._detached():
            time.sleep(_POLL_SECONDS)
        return run

    def _detached(self) -> bool:
        folder = str((self.home / HOOKS_FOLDER).resolve())
        return any(each.info["cwd"] == folder for each in psutil.process_iter(["cwd"]))


def _prompts(memline: Memline, user: str) -> list[tuple[str, str | None]]:
    """Each with its project. A store without history is asked about its memories."""
    asked = [
        (message.text, kept.project)
        for kept in memline.conversations(user=user)
        for message in memline.conversation(kept.conversation_id, user=user).messages
        if message.role == "user" and len(message.text.split()) >= _LEAST_PROMPT_WORDS
    ]
    return asked or [(each.content, each.project) for each in memline.memories(user=user, limit=100)]


def _timed(command: list[str], payload: bytes, settings: dict[str, str]) -> Run:
    used, started = _children_seconds(), time.perf_counter()
    output = subprocess.check_output(command, input=payload, env=os.environ | settings)
    return Run((time.perf_counter() - started) * 1000, (_children_seconds() - used) * 1000, bool(output))


def _children_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _seconds_of(process: psutil.Process | None) -> float:
    return sum(process.cpu_times()[:2]) if process else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="a home into which real transcripts were imported")
    parser.add_argument("--user")
    parser.add_argument("--memories", type=int, default=2000, help="invented ones, at least 100")
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    few = max(options.runs // 8, 1)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.home, max(options.memories, 100), options.user)
        try:
            bench.report("Start, alone", START, few, resident=False)
            bench.report("Prompt, alone", PROMPT, few, resident=False)
            extra = bench.report("Prompt, resident", PROMPT, options.runs, resident=True)
            bench.report("Start, resident", START, few, resident=True)
            bench.report("End, resident", END, few, resident=True)
        finally:
            launcher.stop(bench.home)
        print(f"A prompt takes {extra:.0f} ms more than a bare Python. The aim is {_AIM_MILLISECONDS}.")
        for failure in hook_log.recent(bench.home, utc_now()):
            print(f"Failed {failure.times} times: {failure.hook}: {failure.reason}")


if __name__ == "__main__":
    main()
