"""Codex CLI rollouts, which can record one turn three times."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memline.importers.chats import ImportedChat, Skip
from memline.importers.formats.codex_tools import FunctionCalls
from memline.importers.formats.fields import (
    Json,
    as_object,
    as_text,
    join,
    role_of,
    text_blocks,
    without_tags,
)
from memline.importers.projects import project_of
from memline.importers.results import SUBAGENT

_LINE_TYPES = ("session_meta", "event_msg", "response_item", "turn_context", "compacted")
_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_INJECTED_TAG = re.compile(
    r"<(environment_context|user_instructions|user_shell_command|user_action|turn_aborted"
    r"|subagent_notification|skill|image)(?:\s[^<>]*)?>"
)
_MODEL_INPUT = "response_item"


@dataclass(frozen=True)
class _Copy:
    """One of the records of a turn."""

    source: str
    role: str
    text: str
    at: object


def recognises(record: Json) -> bool:
    return (record.get("type") in _LINE_TYPES and "payload" in record) or _is_bare_header(record)


def _is_bare_header(record: Json) -> bool:
    """The first versions wrote a header and model items with nothing around them."""
    return {"id", "timestamp", "instructions"} <= record.keys() and "type" not in record


def read(records: Iterable[Json], file_name: str) -> Iterator[ImportedChat | Skip]:
    meta: Json = {}
    copies, calls, title = [], FunctionCalls(), None
    for record in records:
        payload = as_object(record.get("payload", record))
        # A fork repeats its parent's header after its own.
        if not meta and (record.get("type") == "session_meta" or _is_bare_header(record)):
            meta = payload
        elif (copy := _copy(record, payload)) and copy.text:
            copies.append(copy)
        else:
            calls.note(payload, as_text(meta.get("cwd")))
            title = as_text(payload.get("thread_name")) or title
    if meta.get("source") == "subagent" or "subagent" in as_object(meta.get("source")):
        yield Skip(SUBAGENT)
        return
    cwd, git = as_text(meta.get("cwd")), as_object(meta.get("git"))
    branch, remote = as_text(git.get("branch")), as_text(git.get("repository_url"))
    project = project_of(cwd, branch=branch, remote=remote) if cwd else None
    scripted = meta.get("source") == "exec"
    turns = [turn | {"scripted": scripted and turn["role"] == "user"} for turn in _turns(copies)]
    calls.log.branch = branch
    yield ImportedChat(
        turns,
        id=meta.get("id"),
        title=title,
        project=project,
        started_at=meta.get("timestamp"),
        activity=calls.log.activity(),
    )


def _copy(record: Json, payload: Json) -> _Copy | None:
    kind, role = as_text(payload.get("type")), None
    if record.get("type") == "event_msg":
        item = as_object(payload.get("item")) if kind == "item_completed" else payload
        role, content = _ROLES.get(as_text(item.get("type"))), item.get("message", item.get("content"))
    elif kind == "message":
        kind, role, content = _MODEL_INPUT, role_of(payload.get("role")), payload.get("content")
    if role is None:
        return None
    texts = text_blocks(content)
    text = join([_typed(text) for text in texts] if role == "user" else texts)
    return _Copy(kind, role, text, record.get("timestamp"))


def _typed(text: str) -> str:
    if text.startswith("# AGENTS.md instructions"):
        return ""
    if text.lstrip().startswith(("# Context from my IDE setup", "# Files mentioned by the user")):
        text = text.rpartition("## My request for Codex:")[2]
    return without_tags(text, _INJECTED_TAG)


def _turns(copies: list[_Copy]) -> Iterator[Json]:
    """Each turn once. The same words from the same source again are a new turn."""
    roles_with_events = {copy.role for copy in copies if copy.source != _MODEL_INPUT}
    counts: Counter[str] = Counter()
    last, sources = None, set[str]()
    for copy in copies:
        if copy.source == _MODEL_INPUT and copy.role in roles_with_events:
            continue
        if (copy.role, copy.text) != last or copy.source in sources:
            last, sources = (copy.role, copy.text), set()
            counts[copy.role] += 1
            turn_id = f"{copy.role}-{counts[copy.role]}"
            yield {"id": turn_id, "role": copy.role, "content": copy.text, "at": copy.at}
        sources.add(copy.source)
