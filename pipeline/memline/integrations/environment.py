"""Shedding the environment of the program that started a hook or the MCP server.

Any project's settings can add to that environment, and too many variables redirect text or money to
list them. So the harmless ones are listed, and the rest come from the owner's choice or not at all.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from memline.config.choice import LOCAL, Choice, saved_choice
from memline.config.home import is_off
from memline.errors import ConfigError

_SYSTEM = """
    HOME LANG LANGUAGE LC_ALL LC_CTYPE LOGNAME PATH TEMP TMP TMPDIR TZ USER XDG_CACHE_HOME XDG_DATA_HOME
    LD_LIBRARY_PATH DYLD_LIBRARY_PATH HF_HOME HF_HUB_CACHE HF_HUB_OFFLINE
    APPDATA COMSPEC LOCALAPPDATA PATHEXT SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR
"""
_OURS = """
    MEMLINE_HOME MEMLINE_USER MEMLINE_HOOK_SECONDS MEMLINE_LOG_LEVEL MEMLINE_MODEL_CACHE
    MEMLINE_HOOK_SCRIPTS MEMLINE_MODEL_THREADS MEMLINE_RESIDENT_MINUTES MEMLINE_TIMEZONE
"""
_ROUTES = """
    MEMLINE_DATABASE_URL MEMLINE_BROKER_URL MEMLINE_EMBEDDING_MODEL GOOGLE_APPLICATION_CREDENTIALS
    ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_DIR SSL_CERT_FILE HF_ENDPOINT HF_HUB_DISABLE_XET
"""
_HARMLESS = frozenset((_SYSTEM + _OURS).split())
_RECORDED = frozenset(_ROUTES.split())
# `memline backend` puts these into the choice.
_CHOSEN = frozenset(f"MEMLINE_OPENAI_{name}" for name in ("BASE_URL", "MODEL", "API_KEY", "PRICE"))


def routes(shell: Mapping[str, str]) -> dict[str, str]:
    """The variables by which the owner's shell reaches the store and the network."""
    return {name: value for name, value in shell.items() if value and name.upper() in _RECORDED}


def unseen_settings(shell: Mapping[str, str]) -> list[str]:
    ours = (name for name in shell.keys() - _RECORDED - _CHOSEN if name.startswith("MEMLINE_"))
    return sorted(name for name in ours if not _is_harmless(name, shell[name]))


def seal(home: Path) -> None:
    """Call it before anything else reads the environment. Child processes inherit the result."""
    for name in [name for name, value in os.environ.items() if not _is_harmless(name, value)]:
        del os.environ[name]
    os.environ["MEMLINE_HOME"] = str(home)
    try:
        choice = saved_choice(home) or Choice()
    except ConfigError:
        return  # Opening the store reports it. A transcript can be handed over meanwhile.
    os.environ.update(routes(choice.variables))
    if not choice.remote:
        os.environ["MEMLINE_EXTRACTOR"] = LOCAL


def _is_harmless(name: str, value: str) -> bool:
    """A project may turn history off, but not on."""
    return name in _HARMLESS or (name == "MEMLINE_KEEP_HISTORY" and is_off(value))
