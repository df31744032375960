"""Writing a file so that a reader, or a crash, finds the old content or the new and never a mixture."""

import os
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, content: bytes, *, durable: bool = False, private: bool = False) -> None:
    """An existing file keeps its owner and permissions, unless it is to be `private`, as a new one is."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as stream:
            stream.write(content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        if not private:
            with suppress(FileNotFoundError):
                _copy_access(path.stat(), draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if os.name == "posix":
        with suppress(PermissionError):
            os.chown(draft, old.st_uid, old.st_gid)
    draft.chmod(old.st_mode & 0o7777)
