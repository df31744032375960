"""Clearing the store's files after forgetting: at once if that is quick, or else in a process of its own.

That process outlives a command. If it fails, the request stays in the store and housekeeping meets it.
"""

import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import timedelta
from enum import Enum, auto
from pathlib import Path

from memline.errors import StoreError
from memline.store.database import Database
from memline.store.erasure import free_pages

# A rewrite keeps writers waiting, so it lets a person finish forgetting several things first.
QUIET_SECONDS = 5
_MOST_PAUSES = 12
# An older request that is still open has lost its process.
_ABANDONED = timedelta(minutes=2)


class Files(Enum):
    CLEAN = auto()
    BEING_WIPED = auto()
    MAY_HOLD_IT = auto()


def clear_files(database: Database) -> Files:
    if not database.is_sqlite:
        return Files.MAY_HOLD_IT
    try:
        since_the_last = free_pages.request(database)
        if free_pages.is_quick(database):
            return Files.CLEAN if free_pages.wipe(database) else Files.MAY_HOLD_IT
        if since_the_last is None or since_the_last > _ABANDONED:
            start(Path(database.name).absolute())
        return Files.BEING_WIPED if free_pages.empty_log(database) else Files.MAY_HOLD_IT
    except (StoreError, OSError):
        return Files.MAY_HOLD_IT


def start(file: Path) -> None:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, file, str(QUIET_SECONDS)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    threading.Thread(target=process.wait, name="memline-wiper", daemon=True).start()


def _meet_requests(file: Path, quiet_seconds: float) -> None:
    pauses = 0
    with closing(Database.at(file)) as database:
        while request := free_pages.open_request(database):
            time.sleep(quiet_seconds)
            pauses += 1
            latest = free_pages.open_request(database)
            if latest == request or (latest and pauses >= _MOST_PAUSES):
                pauses = 0
                if not free_pages.wipe(database):
                    return


if __name__ == "__main__":
    _meet_requests(Path(sys.argv[1]), float(sys.argv[2]))
