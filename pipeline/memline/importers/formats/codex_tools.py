"""What Codex's tool calls show of the work. A call counts once its output is in."""

import json
import re

from memline.importers.formats.activity import Log
from memline.importers.formats.fields import Json, as_object, as_text, join, text_blocks

_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_FAILED = re.compile(
    r'^(?:Exit code:|Process exited with code) -?[1-9]|"exit_code": ?-?[1-9]'
    r"|\A(?:apply_patch verification failed|(?:\w+ ){1,2}rejected by user|aborted)",
    re.MULTILINE,
)


class FunctionCalls:
    def __init__(self) -> None:
        self.log = Log()
        self._awaited: dict[str, Json] = {}

    def note(self, payload: Json, cwd: str) -> None:
        kind, call_id = payload.get("type"), as_text(payload.get("call_id"))
        if kind in _CALLS:
            self._awaited[call_id] = payload
        elif kind in _OUTPUTS and (call := self._awaited.pop(call_id, None)):
            self._finish(call, join(text_blocks(payload.get("output"))), cwd)

    def _finish(self, call: Json, result: str, cwd: str) -> None:
        given, failed = _decoded(as_text(call.get("arguments"))), _FAILED.search(result) is not None
        output = as_text(_decoded(result).get("output")) or result
        # A shell takes a line or its words, and a patch comes as either, or as a call of its own.
        command = given.get("command") or given.get("cmd") or given.get("input") or call.get("input")
        words = [as_text(each) for each in command] if isinstance(command, list) else [as_text(command)]
        line = " ".join(
            f'"{word}"' if " " in word and words[0] == "git" and len(words) > 1 else word for word in words
        )
        if patched := _PATCHED.findall(line):
            for path in () if failed else patched:
                self.log.changed(path.strip(), cwd)
        elif call.get("name") == "update_plan":
            self.log.planned(given.get("plan"), "step")
        elif line:
            self.log.ran(line, output, failed=failed)
        else:
            self.log.shown(output)


def _decoded(text: str) -> Json:
    try:
        return as_object(json.loads(text)) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}
