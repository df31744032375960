"""The home folder and its settings file. Every hook reads them, so libraries are imported only if needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memline.errors import ConfigError

SETTINGS_FILE = "memline.toml"
DEFAULT_USER = "default"
DEFAULT_HOOK_SECONDS = 3.0
DEFAULT_RESIDENT_MINUTES = 30.0


def default_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("memline", appauthor=False)


def find_home(given: str | Path | None = None) -> Path:
    home = Path(given or os.environ.get("MEMLINE_HOME") or default_home())
    try:
        return home.expanduser().absolute()
    except RuntimeError:
        raise ConfigError(
            f"the ~ in {home} names no user's folder; set MEMLINE_HOME to a full path"
        ) from None


def pin_home(home: str | Path | None, user: str | None) -> Path:
    """Make a command's options this process's settings. A project can set variables, but not options.

    So with a `home` and no `user`, the user is that home's own.
    """
    if home or user:
        os.environ["MEMLINE_USER"] = user or ""
    os.environ["MEMLINE_HOME"] = str(found := find_home(home))
    return found


def saved_settings(home: Path) -> dict[str, Any]:
    file = home / SETTINGS_FILE
    try:
        if not file.is_file():
            return {}
        import tomllib

        return tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{file} cannot be read as UTF-8 TOML: {error}") from None


def unchecked_setting(
    home: Path, name: str, default: object, variables: Mapping[str, str] = os.environ
) -> str:
    return variables.get(f"MEMLINE_{name.upper()}") or str(saved_settings(home).get(name, default))


def is_on(value: str) -> bool:
    return value.strip().lower() in ("true", "t", "yes", "y", "on", "1")


def is_off(value: str) -> bool:
    return value.strip().lower() in ("false", "f", "no", "n", "off", "0")
