"""claude.ai's data export."""

import re
from collections.abc import Iterator

from memline.errors import InvalidInputError
from memline.importers.chats import ImportedChat
from memline.importers.formats.fields import (
    Json,
    as_objects,
    as_text,
    join,
    role_of,
    surviving_branch,
    text_blocks,
    without_tags,
)

_NOT_SPEECH = re.compile(r"<(antThinking|antArtifact)(?:\s[^<>]*)?>")


def recognises(record: Json) -> bool:
    return isinstance(record.get("chat_messages"), list) or is_manifest(record)


def is_manifest(record: Json) -> bool:
    return isinstance(record.get("data_files"), list) and "chat_messages" not in record


def read(record: Json) -> Iterator[ImportedChat]:
    if is_manifest(record):
        raise InvalidInputError(
            "this is the manifest of a claude.ai export, which only points to the downloads; "
            'download conversations-000.zip and the like, listed under "data_files", and import those'
        )
    turns = [
        {"id": message.get("uuid"), "role": role, "content": _text(message), "at": message.get("created_at")}
        for message in _surviving(record)
        if (role := role_of(message.get("sender")))
    ]
    yield ImportedChat(
        turns, id=record.get("uuid"), title=record.get("name"), started_at=record.get("created_at")
    )


def _surviving(record: Json) -> list[Json]:
    messages = as_objects(record["chat_messages"])
    if not any(message.get("parent_message_uuid") for message in messages):
        return messages
    by_id = {as_text(message.get("uuid")): message for message in messages}
    branch = surviving_branch(
        parents={key: as_text(message.get("parent_message_uuid")) for key, message in by_id.items()},
        times={key: message.get("created_at") for key, message in by_id.items()},
        leaf=as_text(record.get("current_leaf_message_uuid")),
    )
    return [by_id[key] for key in branch]


def _text(message: Json) -> str:
    # The top-level text repeats every block, Claude's own memory included, so it is the last resort.
    texts = text_blocks(message.get("content") or message.get("text"))
    return join([without_tags(text, _NOT_SPEECH) for text in texts])
