"""What a folder can be recognised by after it is renamed, moved or cloned again.

Nothing is written into the folder, and no mark can be forged by a file that a repository ships.
"""

import os
import struct
import sys
from pathlib import Path

from memline.domain.projects import MarkKind
from memline.importers import git_files
from memline.importers.projects import is_too_wide

_STATX_BTIME = 0x800
_STATX_BTIME_OFFSET = 80


def marks_of(path: str) -> dict[MarkKind, str] | None:
    """None unless it is a folder on this machine. A network share is not looked at."""
    folder = Path(path)
    try:
        if path.replace("\\", "/").startswith("//") or not (folder.is_absolute() and folder.is_dir()):
            return None
        folder = folder.resolve()
        git, born = folder / ".git", _birth(folder)
        is_repository = git.exists() and not is_too_wide(folder)
        # A disk uses an inode's number again, but not with the same time of birth.
        inode = born and f"{folder.stat().st_ino} {born}"
        found = {
            MarkKind.REPOSITORY if is_repository else MarkKind.FOLDER: inode,
            MarkKind.CHECKOUT: _checkout(git),
            MarkKind.REMOTE: git_files.remote_of(git),
        }
    except (OSError, ValueError, RuntimeError):
        return None
    return {kind: value for kind, value in found.items() if value}


def _checkout(git: Path) -> str | None:
    """It survives a move to another disk, and a stranger cannot know the nanosecond."""
    first_entry, untouched = git_files.read(git / "logs/HEAD").partition("\n")[0], git / "description"
    if first_entry and git_files.read(untouched) and (made := untouched.stat().st_mtime_ns) % 10**9:
        return f"{made} {first_entry}"
    return None


def _birth(folder: Path) -> str | None:
    if sys.platform != "linux":
        status = folder.stat()
        return str(status.st_ctime_ns if sys.platform == "win32" else status.st_birthtime)
    import ctypes

    # `os.stat` leaves it out on Linux.
    statx, answer = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if statx is None or statx(0, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return None
    seconds, nanoseconds = struct.unpack_from("qI", answer, _STATX_BTIME_OFFSET)
    return f"{seconds}.{nanoseconds}" if seconds else None
