"""Message arrays as the OpenAI and Anthropic APIs take them."""

from collections.abc import Iterator

from memline.importers.chats import ImportedChat
from memline.importers.formats.fields import Json, as_objects, first
from memline.importers.owners import owner

TIME_FIELDS = ("at", "timestamp", "created_at", "create_time", "created", "time", "date")


def is_turn(record: Json) -> bool:
    return "role" in record and ("content" in record or "tool_calls" in record)


def recognises(record: Json) -> bool:
    listed = record.get("messages")
    return listed == [] or any(map(is_turn, as_objects(listed)))


def read(record: Json) -> Iterator[ImportedChat]:
    yield ImportedChat(
        turns(record),
        id=record.get("id"),
        user=owner(record),
        title=record.get("title"),
        timezone=record.get("timezone"),
        started_at=first(record, *TIME_FIELDS),
    )


def turns(record: Json) -> list[object]:
    return [_turn(turn) if isinstance(turn, dict) else turn for turn in record["messages"]]


def _turn(item: Json) -> Json:
    if "role" not in item and "type" in item:  # The Responses API lists tool calls among the messages.
        return {"role": "tool", "content": None}
    return {**item, "at": first(item, *TIME_FIELDS)}
