"""memline's entry among an assistant's MCP servers."""

from memline.integrations.assistants.invocation import Invocation, options_of
from memline.integrations.assistants.settings_file import Json, ShapeError

_NAME = "memline"
_START_SECONDS = 60
# Codex gives a server almost none of its environment, and these say where the models are.
_FORWARDED = ("XDG_CACHE_HOME", "MEMLINE_MODEL_CACHE", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE")


def add(settings: Json, key: str, invocation: Invocation, *, codex: bool) -> None:
    """An entry of ours keeps what the person has added to it. One that they wrote is left as it is."""
    if has_their_own(settings, key):
        return
    if not isinstance(settings.setdefault(key, {}), dict):
        raise ShapeError(f'a "{key}" that is not a table of servers')
    program, *arguments = invocation.words("mcp", "--project", ".")
    if _NAME in settings[key]:
        settings[key][_NAME].update(command=program, args=arguments)
    else:
        more = {"env_vars": list(_FORWARDED), "startup_timeout_sec": _START_SECONDS} if codex else {}
        settings[key][_NAME] = {"command": program, "args": arguments, **more}


def remove(settings: Json, key: str) -> None:
    if _is_ours(_entry(settings, key)):
        del settings[key][_NAME]
        if not settings[key]:
            del settings[key]


def has_their_own(settings: Json, key: str) -> bool:
    return (entry := _entry(settings, key)) is not None and not _is_ours(entry)


def _entry(settings: Json, key: str) -> object:
    return servers.get(_NAME) if isinstance(servers := settings.get(key), dict) else None


def _is_ours(entry: object) -> bool:
    match entry:
        case {"command": str(program), "args": [*arguments]} if "-m" in arguments:
            options = options_of([program, *map(str, arguments)], "mcp") or {}
            return "--home" in options and options.get("--project") == "."
    return False
