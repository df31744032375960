"""What Claude Code's tool calls show of the work. A call counts once its result is in."""

import re

from memline.importers.formats.activity import Log
from memline.importers.formats.fields import Json, as_object, as_objects, as_text, join, text_blocks

_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TASK_NUMBER = re.compile(r"#(\d+)")


class ToolCalls:
    def __init__(self) -> None:
        self.log = Log()
        self._awaited: dict[str, Json] = {}

    def note(self, record: Json, cwd: str) -> None:
        self.log.branch = as_text(record.get("gitBranch")) or self.log.branch
        hook_output = as_object(record.get("attachment")).get("content")
        for text in hook_output if isinstance(hook_output, list) else [hook_output]:
            self.log.shown(as_text(text))
        content = as_object(record.get("message")).get("content")
        for text in text_blocks(content):
            self.log.shown(text)
        for block in as_objects(content):
            if block.get("type") == "tool_use":
                self._awaited[as_text(block.get("id"))] = block
            elif call := self._awaited.pop(as_text(block.get("tool_use_id")), None):
                self._finish(call, join(text_blocks(block.get("content"))), bool(block.get("is_error")), cwd)

    def _finish(self, call: Json, output: str, failed: bool, cwd: str) -> None:
        name, given = as_text(call.get("name")), as_object(call.get("input"))
        if name == "Bash":
            self.log.ran(as_text(given.get("command")), output, failed=failed)
        elif failed:
            return
        elif name in _EDITS:
            self.log.changed(as_text(given.get("file_path", given.get("notebook_path"))), cwd)
        elif name == "TodoWrite":
            self.log.planned(given.get("todos"), "content")
        elif name == "TaskCreate" and (number := _TASK_NUMBER.search(output)):
            self.log.task_changed(number[1], given)
        elif name == "TaskUpdate":
            self.log.task_changed(str(given.get("taskId")), given)
        elif name.startswith("mcp__"):
            self.log.shown(output)
