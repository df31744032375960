"""Reading formats that nobody specifies: a field of the wrong shape counts as absent."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from memline.text.clock import parse_time

Json = dict[str, Any]

_NEVER = datetime.min.replace(tzinfo=UTC)


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def first(record: Json, *keys: str) -> object:
    """The value of the first of these keys that has one."""
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def role_of(value: object) -> str | None:
    """`user` or `assistant`, however it is spelled; None for anyone else."""
    role = as_text(value).strip().lower()
    return {"user": "user", "human": "user", "assistant": "assistant"}.get(role)


def text_blocks(content: object) -> list[str]:
    """The text of content that is a string or a list of blocks."""
    if not isinstance(content, list):
        return [as_text(content)]
    kinds = ("text", "input_text", "output_text")
    return [
        as_text(block.get("text"))
        for block in as_objects(content)
        if as_text(block.get("type")).strip().lower() in kinds
    ]


def join(texts: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, texts)))


def without_tags(text: str, opening: re.Pattern[str]) -> str:
    """Remove elements and their contents. `opening` matches a start tag and captures its name.

    One that is never closed was cut off if it starts a line, and is otherwise only being talked about.
    """
    kept, position = [], 0
    unclosed: set[str] = set()
    while tag := opening.search(text, position):
        closing = f"</{tag[1]}>"
        end = -1 if closing in unclosed else text.find(closing, tag.end())
        kept.append(text[position : tag.start()])
        if end >= 0:
            position = end + len(closing)
        elif tag.start() == 0 or text[tag.start() - 1] == "\n":
            position = len(text)
        else:
            unclosed.add(closing)
            kept.append(tag[0])
            position = tag.end()
    return "".join(kept) + text[position:]


def surviving_branch(parents: Mapping[str, str], times: Mapping[str, object], leaf: str) -> list[str]:
    """Node ids from the root to `leaf`, or to the newest leaf if there is no such node."""
    if leaf not in parents and parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        leaf = max(reversed(leaves), key=lambda node: _time_of(node, parents, times))
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def mapped_branch(record: Json, time_field: str) -> dict[str, Json]:
    """The messages that survive in a `mapping` of nodes, as ChatGPT and DeepSeek write one, by their ids."""
    nodes = {key: as_object(node) for key, node in record["mapping"].items()}
    messages = {key: as_object(node.get("message")) for key, node in nodes.items()}
    branch = surviving_branch(
        parents={key: as_text(node.get("parent")) for key, node in nodes.items()},
        times={key: message.get(time_field) for key, message in messages.items()},
        leaf=as_text(record.get("current_node")),
    )
    return {key: messages[key] for key in branch}


def _time_of(leaf: str, parents: Mapping[str, str], times: Mapping[str, object]) -> datetime:
    time = times[leaf] or times.get(parents[leaf])
    return parse_time(time) if time else _NEVER
