"""The home folder and its settings file. Hooks read them without the cost of importing pydantic."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs

from memline.errors import ConfigError

SETTINGS_FILE = "memline.toml"
HOOKS_FOLDER = "claude-code"
DEFAULT_USER = "default"
DEFAULT_HOOK_SECONDS = 3.0


def default_home() -> Path:
    return platformdirs.user_data_path("memline", appauthor=False)


def find_home(given: str | Path | None = None) -> Path:
    home = Path(given or os.environ.get("MEMLINE_HOME") or default_home())
    try:
        return home.expanduser().absolute()
    except RuntimeError:
        raise ConfigError(
            f"the ~ in {home} names no user's folder; set MEMLINE_HOME to a full path"
        ) from None


def saved_settings(home: Path) -> dict[str, Any]:
    file = home / SETTINGS_FILE
    try:
        return tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    except (OSError, ValueError) as error:
        raise ConfigError(f"{file} cannot be read as UTF-8 TOML: {error}") from None


def unchecked_setting(home: Path, name: str, default: object) -> str:
    return os.environ.get(f"MEMLINE_{name.upper()}") or str(saved_settings(home).get(name, default))
