"""One call of a hook: what the assistant sent, and the few settings that may differ between projects."""

import json
import os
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


def parse(data: bytes) -> Call:
    try:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not isinstance(fields.get("hook_event_name"), str):
        raise InvalidInputError('standard input was not a JSON object with a "hook_event_name"')
    event, session_id, transcript, cwd, prompt, source = (
        value if isinstance(value := fields.get(name), str) else "" for name in _FIELDS
    )
    transcript = transcript and str(Path(transcript).expanduser().absolute())
    keep_history = not is_off(os.environ.get("MEMLINE_KEEP_HISTORY", ""))
    return Call(
        event, session_id or transcript, transcript, cwd or str(Path.cwd()), prompt, source, keep_history
    )


def with_settings(call: Call, home: Path) -> Call:
    try:
        seconds = float(unchecked_setting(home, "hook_seconds", DEFAULT_HOOK_SECONDS))
    except ValueError:
        raise ConfigError("setting hook_seconds (MEMLINE_HOOK_SECONDS) must be a number") from None
    scripted = _is_scripted(call)
    return call._replace(
        user=unchecked_setting(home, "user", DEFAULT_USER),
        seconds=seconds,
        scripted=scripted,
        wants_memories=not scripted or is_on(unchecked_setting(home, "hook_scripts", False)),
    )


def _is_scripted(call: Call) -> bool:
    """Codex says who started it only in the first line of its transcript."""
    if not call.is_codex:
        return is_program(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))
    try:
        with Path(call.transcript).open("rb") as transcript:
            source = json.loads(transcript.readline())["payload"]["source"]
        return source == "exec" or "subagent" in source
    except (OSError, ValueError, KeyError, TypeError):
        return False
