"""Reading a repository's `.git`, without running git or believing what an archive could have put there."""

import re
from pathlib import Path

_MOST_BYTES = 1 << 16
_CLOCK_SLACK = 60
_REMOTE = re.compile(r'^\s*\[remote "([^"\n]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_URL = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/]*@)?([^/\\:]{2,}):(?!//))(.*)")


def read(file: Path, *, end: bool = False) -> str:
    """Its start or its end. Empty for a link, which could lead into another repository, and for a pipe."""
    try:
        if not file.is_file() or file.resolve() != file:
            return ""
        with file.open("rb") as opened:
            opened.seek(max(0, file.stat().st_size - _MOST_BYTES) if end else 0)
            return opened.read(_MOST_BYTES).decode(errors="surrogateescape").strip()
    except (OSError, ValueError):
        return ""


def written_here(log: Path) -> bool:
    """Whether git wrote this reflog on this disk, at the time that it says.

    An archive can hold any text and any modification time, but it cannot set a file's `ctime`. That is
    the time of the last line or, on Windows, of the first.
    """
    lines = (read(log).partition("\n")[0], read(log, end=True).rpartition("\n")[2])
    times = (re.search(r"> (\d{1,12}) [+-]\d{4}", line) for line in lines)
    return any(time and abs(int(time[1]) - log.stat().st_ctime) < _CLOCK_SLACK for time in times)


def branch_of(git: Path) -> str:
    return read(git / "HEAD").removeprefix("ref: refs/heads/")


def remote_of(git: Path) -> str | None:
    """`origin`, or the only remote, if git has cloned from it, fetched from it or pushed to it here."""
    urls = dict(_REMOTE.findall(read(git / "config")))
    name = next(iter(urls)) if len(urls) == 1 else "origin"
    logs = (git / "logs/refs/remotes" / name / each for each in ("HEAD", "main", "master", branch_of(git)))
    return plain_remote(urls[name]) if name in urls and any(map(written_here, logs)) else None


def plain_remote(url: str) -> str | None:
    """The same for SSH and HTTPS, and without credentials, as in `github.com/acme/shop`."""
    url = url.strip().removeprefix("file://")
    if found := _URL.fullmatch(url):
        return f"{found[1] or found[2]}/{found[3].strip('/')}".lower().removesuffix(".git")
    # A relative path means something else from each folder.
    return str(Path(url.removesuffix(".git"))) if Path(url).is_absolute() else None


def main_repository(marker: Path) -> Path | None:
    """Follow a worktree's `.git` file, if the repository that it names owns up to it.

    A submodule's file names no worktree, so it is a project of its own.
    """
    entry = (marker.parent / read(marker).removeprefix("gitdir:").strip()).resolve()
    if entry.parent.name != "worktrees" or not (listed := listed_marker(entry)):
        return None
    # Git writes both files at once, and a worktree that is moved by hand keeps its file's time.
    moved = not listed.exists() and abs(marker.stat().st_mtime - (entry / "gitdir").stat().st_mtime) < 1
    if listed != marker and not moved:
        return None
    common = entry.parent.parent
    return common.parent if common.name == ".git" else common


def listed_marker(entry: Path) -> Path | None:
    """Where an entry in `.git/worktrees` says that its worktree's `.git` file is."""
    return (entry / path).resolve() if (path := read(entry / "gitdir")) else None
