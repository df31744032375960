"""ChatGPT's data export: each conversation is a tree of nodes, of which one branch survives."""

import re
from collections.abc import Iterator

from memline.domain.events import INSTRUCTIONS_ID
from memline.importers.chats import ImportedChat, Skip
from memline.importers.formats.fields import (
    Json,
    as_object,
    as_text,
    first,
    join,
    mapped_branch,
    role_of,
)
from memline.importers.results import DO_NOT_REMEMBER

_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【\\d+(?::\\d+)?†[^【】]*】|\ue203|\ue204|\ue206")
_INSTRUCTION_FIELDS = {"user_profile": "about_user_message", "user_instructions": "about_model_message"}


def recognises(record: Json) -> bool:
    return isinstance(record.get("mapping"), dict) and any(
        key in record for key in ("current_node", "create_time", "conversation_id", "title")
    )


def read(record: Json) -> Iterator[ImportedChat | Skip]:
    if record.get("is_do_not_remember"):
        yield Skip(DO_NOT_REMEMBER)
        return
    turns, at = [], record.get("create_time") or None
    for key, message in mapped_branch(record, "create_time").items():
        at = message.get("create_time") or at
        for field, text in _instructions(message):
            turn = {"id": field, "role": "user", "content": text, "at": at}
            yield ImportedChat([turn], id=INSTRUCTIONS_ID, title="Custom instructions")
        role = role_of(as_object(message.get("author")).get("role"))
        if role and _is_shown(message):
            turns.append({"id": key, "role": role, "content": _text(message), "at": at})
    yield ImportedChat(turns, id=first(record, "conversation_id", "id"), title=record.get("title"))


def _is_shown(message: Json) -> bool:
    return (
        message.get("weight") != 0
        and message.get("recipient") in (None, "all")
        and not as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
    )


def _text(message: Json) -> str:
    content = as_object(message.get("content"))
    parts = content.get("parts")
    if content.get("content_type") not in ("text", "multimodal_text") or not isinstance(parts, list):
        return ""
    text = join([_part_text(part) for part in parts])
    return text if text.isascii() else _CITATION.sub("", text)


def _part_text(part: object) -> str:
    if isinstance(part, dict) and part.get("content_type") == "audio_transcription":
        return as_text(part.get("text"))
    return as_text(part)


def _instructions(message: Json) -> Iterator[tuple[str, str]]:
    """The person's own words, without the preamble and code fence that ChatGPT puts around them."""
    content = as_object(message.get("content"))
    as_typed = as_object(as_object(message.get("metadata")).get("user_context_message_data"))
    for field, typed_field in _INSTRUCTION_FIELDS.items():
        text = as_text(as_typed.get(typed_field))
        if not text and content.get("content_type") == "user_editable_context":
            text = as_text(content.get(field))
            if text.startswith("The user provided") and "```" in text:
                text = text.partition("```")[2].rstrip().removesuffix("```")
        if text.strip():
            yield field, text.strip()
