"""`server.json`, by which programs of the same person find the running server."""

import json
import os
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from memline.config.files import replace_file
from memline.errors import ConfigError

_FILE = "server.json"
_PATIENCE_SECONDS = 10
_STANDBY_SECONDS = 0.5


@contextmanager
def announced(home: Path, url: str, key: str) -> Iterator[None]:
    """The file belongs to the server that holds its lock. Another takes over when that one stops or dies."""
    file, text = home / _FILE, json.dumps({"url": url, "key": key, "pid": os.getpid()})
    lock, stopping = FileLock(home / "server.lock", mode=0o600, thread_local=False), threading.Event()

    def announce() -> None:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return
        try:
            replace_file(file, text.encode(), private=True)
        except OSError:
            lock.release()
            raise

    def stand_by() -> None:
        while not (lock.is_locked or stopping.wait(_STANDBY_SECONDS)):
            with suppress(OSError):
                announce()

    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        announce()
    except OSError as error:
        raise ConfigError(f"{file} cannot be written: {error.strerror}; set MEMLINE_HOME") from None
    standby = threading.Thread(target=stand_by, name="memline-announcement", daemon=True)
    standby.start()
    try:
        yield
    finally:
        stopping.set()
        standby.join()
        if lock.is_locked:
            with suppress(OSError):
                file.unlink()
            lock.release()


def ask_for_link(home: Path, user: str) -> str | None:
    """An operator's sign-in link from the running server, or None if there is no such server."""
    try:
        server = json.loads((home / _FILE).read_bytes())
        if not psutil.pid_exists(server["pid"]):
            return None
        request = urllib.request.Request(
            f"{server['url']}/v1/sign-in-links",
            json.dumps({"user": user, "operator": True}).encode(),
            {"Authorization": f"Bearer {server['key']}"},
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=_PATIENCE_SECONDS) as response:
            return str(json.load(response)["url"])
    except (OSError, HTTPException, ValueError, KeyError, TypeError):
        return None
