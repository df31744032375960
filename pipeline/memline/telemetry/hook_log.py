"""What went wrong in a hook. A hook cannot say so itself, so `memline status` says it instead."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memline.errors import MemlineError
from memline.text.words import clip, storable

BACKGROUND = "background"
"""Stands for the hook in a failure of the resident process's own work."""

_FILE = "hook-failures.log"
_OLDER_FILE = f"{_FILE}.1"
_MAX_BYTES = 32 * 1024
_MAX_REASON = 500
_SHOWN = 5
_SHOWN_FOR = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class HookFailure:
    """`at` is the latest of the `times` that it happened."""

    at: datetime
    hook: str
    reason: str
    times: int


def describe(error: BaseException) -> str:
    """Only memline's own messages are known to hold no conversation text."""
    if isinstance(error, MemlineError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    place, frame = "", error.__traceback__
    while frame:
        place = f" in {Path(frame.tb_frame.f_code.co_filename).name}, line {frame.tb_lineno}"
        frame = frame.tb_next
    return type(error).__name__ + place


def record(home: Path, hook: str, reason: str) -> None:
    """Append one line. Where even that fails, nobody is left to tell."""
    entry = {"at": datetime.now(UTC).isoformat(), "hook": hook, "reason": clip(storable(reason), _MAX_REASON)}
    with suppress(OSError):
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with (home / _FILE).open("a", encoding="utf-8") as log:
            log.write(json.dumps(entry) + "\n")
            is_full = log.tell() > _MAX_BYTES
        if is_full:
            (home / _FILE).replace(home / _OLDER_FILE)


def recent(home: Path, now: datetime) -> list[HookFailure]:
    """The last few distinct failures, newest first."""
    lines: list[bytes] = []
    for name in (_OLDER_FILE, _FILE):
        with suppress(OSError):
            lines += (home / name).read_bytes().splitlines()
    times: dict[tuple[str, str], list[datetime]] = {}
    for line in lines:
        with suppress(ValueError, KeyError, TypeError):  # A full disk leaves half a line.
            entry = json.loads(line)
            if (at := datetime.fromisoformat(entry["at"])) > now - _SHOWN_FOR:
                times.setdefault((entry["hook"], entry["reason"]), []).append(at)
    failures = [HookFailure(max(each), hook, reason, len(each)) for (hook, reason), each in times.items()]
    return sorted(failures, key=lambda failure: failure.at, reverse=True)[:_SHOWN]
