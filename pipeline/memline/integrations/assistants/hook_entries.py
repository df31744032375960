"""memline's entries among an assistant's hooks. Claude Code and Codex lay them out alike."""

import os
import shlex
import subprocess
from typing import Any

from memline.integrations.assistants.invocation import Invocation, options_of
from memline.integrations.assistants.settings_file import Json, ShapeError
from memline.integrations.hooks.call import END, EVENTS

_TIMEOUT_SECONDS = 30
# The most that Codex allows. Claude Code's end hooks share a short allowance, which ours need not raise.
_CODEX_END_SECONDS = 3


def add(settings: Json, invocation: Invocation, *, codex: bool) -> None:
    """One hook of ours for each event. One that is there keeps its place and its options."""
    if not isinstance(events := settings.setdefault("hooks", {}), dict):
        raise ShapeError('a "hooks" that is not an object')
    command = _command(invocation.words("hook"), codex)
    for event in EVENTS:
        if not isinstance(groups := events.setdefault(event, []), list):
            raise ShapeError(f'a "hooks.{event}" that is not a list')
        if ours := [hook for group in groups for hook in _hooks_of(group) if _is_ours(hook)]:
            for hook in ours:
                hook.update(command)
        else:
            seconds = _TIMEOUT_SECONDS if event != END else codex and _CODEX_END_SECONDS
            groups.append(
                {"hooks": [{"type": "command", **command, **({"timeout": seconds} if seconds else {})}]}
            )


def remove(settings: Json) -> None:
    """Groups and events that held only our hooks go with them."""
    events = _events(settings)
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


def _hooks_of(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def user_of(settings: Json) -> str | None:
    """The user whom the hooks were installed for, if they name one."""
    groups = _events(settings).get(END)
    hooks = (hook for group in (groups if isinstance(groups, list) else []) for hook in _hooks_of(group))
    options = next(filter(None, map(_options, hooks)), {})
    return options.get("--user") or options.get("MEMLINE_USER") or None


def _command(words: list[str], codex: bool) -> Json:
    """Claude Code runs it without a shell. Codex gives a line to whichever shell the person has."""
    if not codex:
        return {"command": words[0], "args": words[1:]}
    return {"command": subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)}


def _events(settings: Json) -> Json:
    return events if isinstance(events := settings.get("hooks"), dict) else {}


def _is_ours(hook: object) -> bool:
    return _options(hook) is not None


def _options(hook: object) -> dict[str, str] | None:
    match hook:
        case {"command": str(program), "args": list(arguments)}:
            return options_of([program, *map(str, arguments)], "hook")
        case {"command": str(line)}:
            try:
                return options_of(shlex.split(line), "hook")
            except ValueError:
                return None
    return None
