"""What the hooks keep between runs: small files in the home folder, which hold no conversation text."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from memline.config import HOOKS_FOLDER
from memline.config.files import replace_file

_CONVERSATION_KEPT_SECONDS = 60 * 24 * 3600

ONE_PROJECT = "*.jsonl"
EVERY_PROJECT = "*/*.jsonl"


class Handover(NamedTuple):
    """A transcript to publish. It stays in the spool until the ledger has it."""

    transcript: str
    user: str
    keep_history: bool = True


class Watch(NamedTuple):
    """Where to look for transcripts that no hook handed over, and from what time."""

    folder: str
    pattern: str
    since: float
    user: str


class Visit(NamedTuple):
    """A conversation that the hooks ran in, and the memories that it already holds."""

    transcript: str | None
    user: str
    shown: list[str]
    keep_history: bool = True
    forked: bool = False
    """It holds the overview of the conversation that it came from, which the assistant does not name."""
    awaits_overview: bool = False
    """It started when the store did not answer in time, so its next prompt brings the overview."""


Entry = TypeVar("Entry", Handover, Watch, Visit)


class HookState:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._folder = home / HOOKS_FOLDER

    def hand_over(self, handover: Handover) -> None:
        # A name of its own, so that clearing an earlier handover of the transcript cannot clear this one.
        self._write(f"spool/{time.time_ns()}-{os.getpid()}.json", handover._asdict(), durable=True)

    def spool(self) -> list[tuple[Path, Handover]]:
        return list(self._entries("spool", Handover))

    def watch(self, folder: Path, pattern: str, user: str) -> None:
        """A folder that is watched for this user already keeps its time."""
        name = _name("watched", f"{folder}/{pattern}")
        known = _read(self._folder / name, Watch)
        if known is None or known.user != user:
            self._write(name, Watch(str(folder), pattern, time.time(), user)._asdict())

    def watches(self) -> list[Watch]:
        return [watch for _, watch in self._entries("watched", Watch)]

    def stop_watching(self, *, everywhere: bool) -> None:
        """Hooks that remain in another settings file watch their own folders again when they next run."""
        for file, watch in self._entries("watched", Watch):
            if everywhere or watch.pattern == ONE_PROJECT:
                file.unlink(missing_ok=True)
        for file, _ in self._entries("conversations", Visit):
            file.unlink(missing_ok=True)

    def visit(self, session_id: str) -> Visit | None:
        return _read(self._folder / _name("conversations", session_id), Visit)

    def save_visit(self, session_id: str, visit: Visit) -> None:
        self._write(_name("conversations", session_id), visit._asdict())

    def visits(self) -> Iterator[Visit]:
        """Those that Claude Code has long since deleted are cleared away."""
        for file, visit in self._entries("conversations", Visit):
            if file.stat().st_mtime < time.time() - _CONVERSATION_KEPT_SECONDS:
                file.unlink(missing_ok=True)
            else:
                yield visit

    def recent_visits(self, seconds: float) -> list[Visit]:
        """The conversations in which a hook has lately run. The others are not even read."""
        files, since = (self._folder / "conversations").glob("*.json"), time.time() - seconds
        with suppress(FileNotFoundError):
            return [visit for file in files if file.stat().st_mtime > since and (visit := _read(file, Visit))]
        return []

    def published(self) -> dict[str, str]:
        """The version of each transcript that was last read. Losing this costs only a second reading."""
        with suppress(FileNotFoundError, ValueError, TypeError):
            return dict(json.loads((self._folder / "published.json").read_bytes()))
        return {}

    def save_published(self, versions: dict[str, str]) -> None:
        self._write("published.json", versions)

    def path(self, name: str) -> Path:
        """Where a file of this name goes, in a folder that exists and is private."""
        path = self._folder / name
        for folder in (self.home, self._folder, path.parent):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        return path

    def _write(self, name: str, value: object, *, durable: bool = False) -> None:
        replace_file(self.path(name), json.dumps(value).encode(), durable=durable)

    def _entries(self, kind: str, record: type[Entry]) -> Iterator[tuple[Path, Entry]]:
        for file in sorted((self._folder / kind).glob("*.json")):
            if entry := _read(file, record):
                yield file, entry


def _name(kind: str, key: str) -> str:
    return f"{kind}/{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()[:32]}.json"


def _read(file: Path, record: type[Entry]) -> Entry | None:
    try:
        return record(**json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None
