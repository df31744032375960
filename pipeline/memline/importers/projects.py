"""Which project a working directory belongs to. Hooks call this, so it imports nothing heavy."""

import hashlib
import ntpath
import posixpath
import re
from itertools import islice
from pathlib import Path

from memline.importers import git_files
from memline.text.words import storable

WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")

_MAX_LENGTH = 256  # The limit on ids, not imported from `events` because that loads pydantic.
_INNER_WORKTREE = re.compile(r"[\\/](?:\.claude[\\/]|\.)worktrees[\\/].*")
_CODEX_WORKTREE = re.compile(r"[\\/]\.codex[\\/]worktrees[\\/]")
_TRUNKS = ("", "HEAD", "main", "master", "develop", "dev", "trunk")
_MOST_NEIGHBOURS = 500


def project_of(cwd: str, *, branch: str = "", remote: str = "") -> str:
    """The root of the repository that holds `cwd`, or else the normalised path. It is always a valid id.

    A worktree belongs to its main repository. For one that is gone, a transcript's `branch` and `remote`
    help to find that. The store may know the result by another name: see `runtime.projects`.
    """
    try:
        root = _repository_root(Path(cwd), branch)
    except (OSError, ValueError, RuntimeError):  # Unreadable, not a valid path here, or no home folder.
        root = None
    if not root and _CODEX_WORKTREE.search(cwd) and (address := git_files.plain_remote(remote)):
        return _as_id(address)
    return _as_id(_normalise(str(root or _INNER_WORKTREE.sub("", cwd) or cwd)))


def is_too_wide(folder: Path) -> bool:
    """Dotfiles kept in git must not make one project of everything a person has."""
    return folder in (Path.home().resolve(), Path(folder.anchor))


def _repository_root(folder: Path, branch: str) -> Path | None:
    if not (folder.is_absolute() or folder.is_dir()):
        return None
    folder = folder.resolve()
    for candidate in (folder, *folder.parents):
        if candidate != folder and is_too_wide(candidate):
            break
        marker = candidate / ".git"
        if marker.is_dir():
            return candidate
        if marker.is_file():
            return git_files.main_repository(marker) or candidate
    return None if folder.is_dir() else _former_owner(folder, branch)


def _former_owner(gone: Path, branch: str) -> Path | None:
    """The one repository nearby that had this folder as a worktree."""
    nearest = next((each for each in gone.parents if each.is_dir()), None)
    if nearest is None:
        return None
    # Worktrees stand beside their repository, or in a folder that does.
    beside = (
        each for parent in {nearest, nearest.parent} for each in islice(parent.iterdir(), _MOST_NEIGHBOURS)
    )
    owners = [each for each in beside if _had_worktree(each, gone, branch)]
    return owners[0] if len(owners) == 1 else None


def _had_worktree(repository: Path, gone: Path, branch: str) -> bool:
    git = repository / ".git"
    if not git_files.read(git / "HEAD"):
        return False
    for entry in git.glob("worktrees/*"):
        marker = git_files.listed_marker(entry)
        if marker and gone.is_relative_to(marker.parent) and git_files.written_here(entry / "logs/HEAD"):
            return True
    # `git worktree remove` leaves only the branch, or the record that it was merged.
    if branch in _TRUNKS or branch == git_files.branch_of(git) or not gone.is_relative_to(repository.parent):
        return False
    name = gone.relative_to(repository.parent).parts[0]
    if not (re.match(rf"{re.escape(repository.name)}[-_.]", name) or name == branch.rpartition("/")[2]):
        return False
    merged = f"\tmerge {branch}:" in git_files.read(git / "logs/HEAD", end=True)
    return git_files.written_here(git / ("logs/HEAD" if merged else f"logs/refs/heads/{branch}"))


def _normalise(path: str) -> str:
    if WINDOWS_PATH.match(path):
        return ntpath.normpath(path[0].upper() + path[1:])
    return posixpath.normpath(path)


def _as_id(path: str) -> str:
    if len(path) <= _MAX_LENGTH and storable(path) == path:
        return path
    prefix = hashlib.sha256(path.encode(errors="surrogatepass")).hexdigest()[:16] + "…"
    return prefix + storable(path)[len(prefix) - _MAX_LENGTH :]
