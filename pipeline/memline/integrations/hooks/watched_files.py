"""The files that a resident process depends on. When one changes, a new process has to take over."""

from pathlib import Path

from memline.config.choice import CHOICE_FILE
from memline.config.home import SETTINGS_FILE
from memline.integrations.hooks.line import INSTALLATION


class WatchedFiles:
    """memline's code, the owner's settings and choice, and the files named to `include`."""

    def __init__(self, home: Path) -> None:
        watched = [home / SETTINGS_FILE, home / CHOICE_FILE, *Path(INSTALLATION).rglob("*.py")]
        self._contents = {path: _stamp(path) for path in watched}
        self._identities: dict[Path, tuple[int, ...]] = {}

    def include(self, path: Path) -> None:
        """It may be written to, but not deleted or replaced."""
        self._identities[path] = _stamp(path)[:1]

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._contents.items()) or any(
            _stamp(path)[:1] != identity for path, identity in self._identities.items()
        )


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns
