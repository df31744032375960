"""Which project a working directory belongs to. Hooks call this, so it imports nothing heavy."""

import hashlib
import ntpath
import posixpath
import re
from pathlib import Path

from memline.text.words import storable

_MAX_LENGTH = 256  # The limit on ids, not imported from `events` because that loads pydantic.
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def project_of(cwd: str) -> str:
    """The root of the repository that holds `cwd`, or else the normalised path.

    A worktree belongs to its main repository. The result is always a valid id.
    """
    try:
        root = _repository_root(Path(cwd))
    except (OSError, ValueError, RuntimeError):  # Unreadable, not a valid path here, or no home folder.
        root = None
    return _as_id(_normalise(str(root or cwd)))


def _repository_root(folder: Path) -> Path | None:
    if not folder.is_dir():
        return None
    folder = folder.resolve()
    # Dotfiles kept in git must not make one project of everything a person has.
    too_wide = (Path.home().resolve(), Path(folder.anchor))
    for candidate in (folder, *folder.parents):
        if candidate in too_wide and candidate != folder:
            break
        marker = candidate / ".git"
        if marker.is_dir():
            return candidate
        if marker.is_file():
            return _main_repository(marker) or candidate
    return None


def _main_repository(marker: Path) -> Path | None:
    """Follow a worktree's `.git` file. A submodule has no `commondir`, and is a project of its own."""
    git_dir = marker.parent / marker.read_text("utf-8").removeprefix("gitdir:").strip()
    pointer = git_dir / "commondir"
    if not pointer.is_file():
        return None
    common = (git_dir / pointer.read_text("utf-8").strip()).resolve()
    return common.parent if common.name == ".git" else common


def _normalise(path: str) -> str:
    if _WINDOWS_PATH.match(path):
        return ntpath.normpath(path[0].upper() + path[1:])
    return posixpath.normpath(path)


def _as_id(path: str) -> str:
    if len(path) <= _MAX_LENGTH and storable(path) == path:
        return path
    prefix = hashlib.sha256(path.encode(errors="surrogatepass")).hexdigest()[:16] + "…"
    return prefix + storable(path)[len(prefix) - _MAX_LENGTH :]
