"""DeepSeek's data export: a tree like ChatGPT's, whose messages are made of fragments."""

from collections.abc import Iterator

from memline.importers.chats import ImportedChat
from memline.importers.formats.fields import (
    Json,
    as_object,
    as_objects,
    as_text,
    join,
    mapped_branch,
)

# Other fragments hold reasoning and search results.
_ROLES = {"REQUEST": "user", "RESPONSE": "assistant"}


def recognises(record: Json) -> bool:
    nodes = as_object(record.get("mapping")).values()
    return any("fragments" in as_object(as_object(node).get("message")) for node in nodes)


def read(record: Json) -> Iterator[ImportedChat]:
    turns = [
        {"id": key, "role": role, "content": text, "at": message.get("inserted_at")}
        for key, message in mapped_branch(record, "inserted_at").items()
        for kind, role in _ROLES.items()
        if (text := _text(message, kind))
    ]
    yield ImportedChat(
        turns, id=record.get("id"), title=record.get("title"), started_at=record.get("inserted_at")
    )


def _text(message: Json, kind: str) -> str:
    fragments = as_objects(message.get("fragments"))
    return join([as_text(fragment.get("content")) for fragment in fragments if fragment.get("type") == kind])
