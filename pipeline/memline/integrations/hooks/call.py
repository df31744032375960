"""One call of a hook: what the assistant sent, and the few settings that may differ between projects."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memline.config.home import DEFAULT_HOOK_SECONDS, DEFAULT_USER, is_off, is_on, unchecked_setting
from memline.errors import ConfigError, InvalidInputError
from memline.importers.entry_points import is_program

START, PROMPT, COMPACT, END = EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "SessionEnd")

_FIELDS = ("hook_event_name", "session_id", "transcript_path", "cwd", "prompt", "source")


class Call(NamedTuple):
    event: str
    session_id: str = ""
    transcript: str = ""
    cwd: str = ""
    prompt: str = ""
    source: str = ""
    keep_history: bool = True
    """False where the project has turned history off."""
    user: str = ""
    """Empty while the settings cannot be read. The collector works it out once they are mended."""
    seconds: float = DEFAULT_HOOK_SECONDS
    scripted: bool = False
    wants_memories: bool = True

    @property
    def hands_over(self) -> bool:
        return self.event in (COMPACT, END)

    @property
    def is_codex(self) -> bool:
        return Path(self.transcript).name.startswith("rollout-")


class Answer(NamedTuple):
    text: str = ""
    """For the model."""
    notice: str = ""
    """For the person."""

    def printed(self, event: str) -> bytes:
        fields: dict[str, object] = {"systemMessage": self.notice} if self.notice else {}
        if self.text:
            fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": self.text}
        return f"{json.dumps(fields)}\n".encode() if fields else b""


def parse(data: bytes) -> Call:
    """In the hook's own process."""
    call = _as_given(data, os.environ)
    transcript = call.transcript and str(Path(call.transcript).expanduser().absolute())
    return call._replace(
        session_id=call.session_id or transcript, transcript=transcript, cwd=call.cwd or str(Path.cwd())
    )


def relayed(data: bytes, home: Path, variables: Mapping[str, str]) -> Call | None:
    """In the resident process. None if the hook has to read it: to hand over, find a path or log a fault."""
    try:
        call = with_settings(_as_given(data, variables), home, variables)
    except (ConfigError, InvalidInputError):
        return None
    whole = call.session_id and call.cwd and call.transcript in ("", str(Path(call.transcript).absolute()))
    return call if whole and call.event in (START, PROMPT) else None


def _as_given(data: bytes, variables: Mapping[str, str]) -> Call:
    try:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not isinstance(fields.get("hook_event_name"), str):
        raise InvalidInputError('standard input was not a JSON object with a "hook_event_name"')
    event, session_id, transcript, cwd, prompt, source = (
        value if isinstance(value := fields.get(name), str) else "" for name in _FIELDS
    )
    keep_history = not is_off(variables.get("MEMLINE_KEEP_HISTORY", ""))
    return Call(event, session_id, transcript, cwd, prompt, source, keep_history)


def with_settings(call: Call, home: Path, variables: Mapping[str, str] = os.environ) -> Call:
    setting = partial(unchecked_setting, home, variables=variables)
    try:
        seconds = float(setting("hook_seconds", DEFAULT_HOOK_SECONDS))
    except ValueError:
        raise ConfigError("setting hook_seconds (MEMLINE_HOOK_SECONDS) must be a number") from None
    scripted = _is_scripted(call, variables)
    return call._replace(
        user=setting("user", DEFAULT_USER),
        seconds=seconds,
        scripted=scripted,
        wants_memories=not scripted or is_on(setting("hook_scripts", False)),
    )


def _is_scripted(call: Call, variables: Mapping[str, str]) -> bool:
    """Codex says who started it only in the first line of its transcript."""
    if not call.is_codex:
        return is_program(variables.get("CLAUDE_CODE_ENTRYPOINT", ""))
    try:
        with Path(call.transcript).open("rb") as transcript:
            source = json.loads(transcript.readline())["payload"]["source"]
        return source == "exec" or "subagent" in source
    except (OSError, ValueError, KeyError, TypeError):
        return False
