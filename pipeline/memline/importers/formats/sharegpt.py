"""ShareGPT: `{"id": …, "conversations": [{"from": "human", "value": …}]}`."""

from collections.abc import Iterator

from memline.errors import InvalidInputError
from memline.importers.chats import ImportedChat
from memline.importers.formats import messages
from memline.importers.formats.fields import Json, as_objects, as_text, first

# Spellings that only this format has. The usual ones are known to `Message`.
_ROLES = {
    "chatgpt": "assistant",
    "bing": "assistant",
    "bard": "assistant",
    "function_call": "tool",
    "observation": "tool",
}


def is_turn(record: Json) -> bool:
    return "from" in record and "value" in record


def recognises(record: Json) -> bool:
    return any(is_turn(turn) or messages.is_turn(turn) for turn in as_objects(record.get("conversations")))


def read(record: Json) -> Iterator[ImportedChat]:
    turns = [_turn(turn) if isinstance(turn, dict) else turn for turn in record["conversations"]]
    yield from messages.read({**record, "id": first(record, "id", "conversation_id"), "messages": turns})


def _turn(turn: Json) -> Json:
    if messages.is_turn(turn):
        return turn
    if not is_turn(turn):
        raise InvalidInputError('conversations: every turn needs "from" and "value"')
    role = _ROLES.get(as_text(turn["from"]).strip().lower(), turn["from"])
    return {**turn, "role": role, "content": turn["value"]}
