"""Starting and stopping a home's resident process."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from memline.config import HOOKS_FOLDER
from memline.config.home import DEFAULT_RESIDENT_MINUTES, unchecked_setting
from memline.errors import UnavailableError
from memline.integrations.hooks import line
from memline.integrations.hooks.call import PROMPT, Call
from memline.integrations.hooks.state import HookState

# Neither a module in the person's project nor their PYTHON* variables may change what is run.
PYTHON = (sys.executable, "-E", "-P")
LOCK = "resident.lock"

_RESIDENT = "memline.integrations.hooks.resident"
_STOP_SECONDS = 30
_POLL_SECONDS = 0.05


def start_for(home: Path, call: Call) -> None:
    """Where no person's prompt is to come, it only does the work that is waiting."""
    stays = not (call.scripted or call.hands_over) and _may_stay(home)
    if stays or call.event != PROMPT:
        _start(home, {} if stays else {"MEMLINE_RESIDENT_MINUTES": "0"})


def stop(home: Path) -> None:
    """Return once none is running. Its unfinished work stays in the ledger."""
    from filelock import FileLock, Timeout

    lock, give_up_at = home / HOOKS_FOLDER / LOCK, time.monotonic() + _STOP_SECONDS
    while lock.parent.is_dir():
        with suppress(UnavailableError):
            line.ask_to_leave(home)
        with suppress(Timeout), FileLock(lock, timeout=_POLL_SECONDS):
            return
        if time.monotonic() > give_up_at:
            raise UnavailableError(
                f"the resident process does not leave; {line.address_file(home)} begins with its id"
            )


def _may_stay(home: Path) -> bool:
    try:
        return float(unchecked_setting(home, "resident_minutes", DEFAULT_RESIDENT_MINUTES)) > 0
    except ValueError:
        return False


def _start(home: Path, settings: dict[str, str]) -> None:
    """It shares no pipe, terminal, process group or working folder with the assistant."""
    subprocess.Popen(
        [*PYTHON, "-m", _RESIDENT],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=HookState(home).path("."),
        env={name: value for name, value in os.environ.items() if name not in line.OF_ONE_CALL} | settings,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
