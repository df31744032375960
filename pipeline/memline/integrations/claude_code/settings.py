"""Adding memline's hooks to a Claude Code settings file, and taking them out, with all else left alone."""

import copy
import json
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from memline.config.files import replace_file
from memline.errors import InvalidInputError
from memline.integrations.claude_code.hook import END, EVENTS, PYTHON

Json = dict[str, Any]

_TIMEOUT_SECONDS = 30
_VARIABLE = re.compile(r"\w+=")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def user_settings() -> Path:
    return claude_folder() / "settings.json"


def hook_command(home: Path, user: str | None) -> str:
    """It needs no PATH and no active virtual environment. A link to Python stays, as that is the venv.

    Both variables are always set, so that a project's own cannot pick another store or person.
    """
    assignments = [f"MEMLINE_HOME={shlex.quote(str(home))}", f"MEMLINE_USER={shlex.quote(user or '')}"]
    return " ".join([*assignments, shlex.join([*PYTHON, "-m", "memline", "hook"])])


def with_hooks(settings: Json, command: str) -> Json:
    """One hook of ours for each event. One that is there keeps its place and its options."""
    settings = copy.deepcopy(settings)
    events = settings.setdefault("hooks", {})
    for event in EVENTS:
        groups = events.setdefault(event, [])
        if ours := [hook for group in groups for hook in _hooks_of(group) if _is_ours(hook)]:
            for hook in ours:
                hook["command"] = command
        else:
            # The end hooks share a short allowance, which ours has no need to raise.
            timeout = {} if event == END else {"timeout": _TIMEOUT_SECONDS}
            groups.append({"hooks": [{"type": "command", "command": command, **timeout}]})
    return settings


def without_hooks(settings: Json) -> Json:
    """Groups and events that held only our hooks go with them."""
    settings = copy.deepcopy(settings)
    events = settings.get("hooks", {})
    for event, groups in list(events.items()):
        for group in list(groups) if isinstance(groups, list) else []:
            if any(map(_is_ours, _hooks_of(group))):
                group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del events[event]
                if not events:
                    del settings["hooks"]
    return settings


def _hooks_of(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: object) -> bool:
    """`memline hook` from any installation, but not a longer command of the person's that includes it."""
    command = hook.get("command") if isinstance(hook, dict) else None
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return False
    while words and _VARIABLE.match(words[0]):
        del words[0]
    arguments = [word for word in words[1:] if not word.startswith("-")]
    if arguments == ["hook"]:
        return Path(words[0]).stem == "memline"
    return arguments == ["memline", "hook"] and words[-3] == "-m"


def read(file: Path) -> Json:
    return _parse(file, _text(file))


def edit(file: Path, change: Callable[[Json], Json]) -> bool:
    """Rewrite the file in its own indentation and line endings. False if there was nothing to change."""
    text = _text(file)
    settings = _parse(file, text)
    if (changed := change(settings)) == settings:
        return False
    indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    written = json.dumps(changed, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    written = written.replace("\n", "\r\n") if "\r\n" in text else written
    # The file behind a link is replaced, so that a link into someone's dotfiles stays a link.
    target = file.resolve()
    try:
        if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            _refuse(file, "is read-only; make it writable, or name another file with --settings")
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_file(target, written.encode(errors="backslashreplace"), durable=True)
    except OSError as error:
        _refuse(file, f"cannot be written: {error.strerror}")
    return True


def _text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        _refuse(file, f"cannot be read: {error.strerror}")
    except UnicodeDecodeError:
        _refuse(file, "is not UTF-8; save it as UTF-8")


def _parse(file: Path, text: str) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(fields := dict(pairs)) < len(pairs):
            names = [name for name, _ in pairs]
            _refuse(file, f"has the key {max(names, key=names.count)!r} twice in one object; keep one")
        return fields

    try:
        settings = json.loads(text, object_pairs_hook=unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        _refuse(
            file,
            f"is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}); "
            "correct it, and note that JSON allows no comments or trailing commas",
        )
    except RecursionError:
        _refuse(file, "is nested too deeply to be a settings file")
    if not isinstance(settings, dict):
        _refuse(file, "must hold one JSON object")
    if not isinstance(events := settings.get("hooks", {}), dict):
        _refuse(file, 'has a "hooks" that is not an object; correct or remove it')
    for event in EVENTS:
        if not isinstance(events.get(event, []), list):
            _refuse(file, f'has a "hooks.{event}" that is not a list; correct or remove it')
    return settings


def _refuse(file: Path, problem: str) -> NoReturn:
    raise InvalidInputError(f"nothing was changed, because {file} {problem}") from None
