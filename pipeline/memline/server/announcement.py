"""`server.json`, by which programs of the same person find the running server."""

import json
import os
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

import psutil

from memline.errors import ConfigError

_FILE = "server.json"
_PATIENCE_SECONDS = 10


@contextmanager
def announced(home: Path, url: str, key: str) -> Iterator[None]:
    """The file appears whole, and only its owner can read it."""
    file, text = home / _FILE, json.dumps({"url": url, "key": key, "pid": os.getpid()})
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=home, delete=False) as draft:
            draft.write(text)
        Path(draft.name).replace(file)
    except OSError as error:
        raise ConfigError(f"{file} cannot be written: {error.strerror}; set MEMLINE_HOME") from None
    try:
        yield
    finally:
        # A server that was started later has put its own there.
        with suppress(OSError):
            if file.read_bytes() == text.encode():
                file.unlink()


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
