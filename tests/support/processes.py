"""The `memline` command as a real process."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

COMMAND = [sys.executable, "-m", "memline"]


def run(*arguments, stdin=None, expect=0, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        timeout=300,
    )
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


class Services:
    """Long-running commands such as `worker`, which all log to one file and are killed at the end."""

    def __init__(self, log):
        self.log = log
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._started:
            self.kill(process)

    def start(self, *arguments, **environment):
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*COMMAND, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | environment,
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def kill(self, process):
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def entries(self):
        return [json.loads(line) for line in self.log.read_text("utf-8").split("\n")[:-1]]
