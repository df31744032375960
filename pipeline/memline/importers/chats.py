"""What a format makes of its records, and how that becomes events within the limits."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from memline.domain.events import MAX_EVENT_BYTES, MAX_MESSAGES, Conversation, Message, explain
from memline.errors import InvalidInputError
from memline.importers.results import NO_TYPED_MESSAGE, Failed, Found, Result, Skipped
from memline.text.words import clip, word_count

_MAX_TITLE_LENGTH = 1000
_PART_BYTES = MAX_EVENT_BYTES - 64 * 1024  # Leaves room for the event's other fields.
_GREETING_WORDS = 2


@dataclass(frozen=True)
class ImportedChat:
    """A conversation of any length. Fields typed `object` are as the file has them, not yet validated."""

    turns: Sequence[object]  # Each in the shape of an event's message.
    id: object = None
    title: object = None
    started_at: object = None
    completed_at: object = None
    project: object = None
    user: object = None
    id_namespace: object = None
    timezone: object = None
    activity: object = None
    metadata: object = None
    inherit_times: bool = True  # A turn without a time takes the one before it.


@dataclass(frozen=True)
class Skip:
    reason: str


def digest(*parts: object) -> str:
    def plain(part: object) -> str:
        """An id depends on the moment, and not on the offset that it was written with."""
        return str(part.astimezone(UTC) if isinstance(part, datetime) else part)

    return hashlib.sha256(json.dumps(parts, default=plain).encode()).hexdigest()[:24]


def to_events(chat: ImportedChat, where: str, default_time: datetime | None) -> Iterator[Result]:
    """Raises InvalidInputError, before yielding anything, if a field of the chat is not valid."""
    messages = _spoken(chat)
    if not any(message.role == "user" for message in messages):
        yield Skipped(where, NO_TYPED_MESSAGE)
        return
    event = Conversation.parse(
        {
            "messages": [Message(role="user", content="")],
            "conversation_id": chat.id,
            "user": chat.user,
            "project": chat.project,
            "title": clip(chat.title, _MAX_TITLE_LENGTH) or None if isinstance(chat.title, str) else None,
            "completed_at": chat.completed_at,
            "id_namespace": chat.id_namespace,
            "timezone": chat.timezone,
            "activity": chat.activity,
            "metadata": chat.metadata,
        }
    )
    parts = list(_split(messages))
    # With a time of its own, an event without an id has the identity that publishing would give it.
    if event.conversation_id is None and (event.completed_at is None or chat.inherit_times or len(parts) > 1):
        event, messages = _identify_by_content(event, messages)
        parts = list(_split(messages))
    for part in parts:
        if _size(part[0]) > _PART_BYTES:
            limit = f"a message is limited to {MAX_EVENT_BYTES >> 20} MiB"
            yield Failed(where, f"{limit}; shorten the one that is longer (the others were read)")
        elif any(message.role == "user" for message in part):
            completed_at = event.completed_at or _last_time(part) or default_time
            update = {"messages": part, "completed_at": completed_at}
            yield Found(event.model_copy(update=update), where)


def _spoken(chat: ImportedChat) -> list[Message]:
    """What the user and the assistant said. Ids made from positions count the dropped turns too."""
    messages: list[Message] = []
    at = chat.started_at
    for position, turn in enumerate(chat.turns):
        if not isinstance(turn, dict):
            raise InvalidInputError(f'messages[{position}]: must be an object with "role" and "content"')
        if turn.get("at") not in (None, "") or not chat.inherit_times:
            at = turn.get("at")
        turn_id = str(position) if turn.get("id") in (None, "") else turn["id"]
        try:
            message = Message.model_validate({**turn, "id": turn_id, "at": at})
        except ValidationError as error:
            raise InvalidInputError(f"messages[{position}].{explain(error)}") from None
        if message.role in ("user", "assistant") and message.content.strip():
            messages.append(message)
    return messages


def _last_time(messages: list[Message]) -> datetime | None:
    return max((message.at for message in messages if message.at), default=None)


def _identify_by_content(event: Conversation, messages: list[Message]) -> tuple[Conversation, list[Message]]:
    """Name each message by all that led up to it, and the chat by its first exchange past a greeting.

    So a chat that grows keeps its ids, and "yes" in two chats that began alike is two messages.
    """
    so_far, opening, words = digest(event.project, event.completed_at), None, 0
    named = []
    for message in messages:
        so_far = digest(so_far, message.role, message.name, message.content, message.at)
        has_own_id = message.id is not None and not message.id.isdecimal()
        named.append(message if has_own_id else message.model_copy(update={"id": so_far}))
        if opening is None and message.role == "user":
            words += word_count(message.content[:200])
        elif opening is None and words > _GREETING_WORDS:
            opening = so_far
    update = {"conversation_id": f"chat-{opening or so_far}"}
    if all(new is not old for new, old in zip(named, messages, strict=True)):
        update["id_namespace"] = event.id_namespace or "content"
    return event.model_copy(update=update), named


def _size(message: Message) -> int:
    """No less than the message takes up in an event written as JSON with plain text."""
    return len(message.content.encode()) + 4 * len(f"{message.id}{message.name}") + 100


def _split(messages: list[Message]) -> Iterator[list[Message]]:
    part: list[Message] = []
    size = 0
    for message in messages:
        length = _size(message)
        if part and (len(part) == MAX_MESSAGES or size + length > _PART_BYTES):
            yield part
            part, size = [], 0
        part.append(message)
        size += length
    yield part
