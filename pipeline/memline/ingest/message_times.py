"""When each message of a conversation was said, by the speaker's clock."""

from datetime import UTC, datetime, timedelta

from memline.domain.events import Conversation
from memline.runtime.parts import Runtime
from memline.store.queue import progress
from memline.text.clock import MACHINE_ZONE, UNDATED, in_zone


def on_this_machine(conversation: Conversation, configured: str | None) -> Conversation:
    """A person's own conversation is in their machine's zone, if nothing else says where they are."""
    if conversation.timezone or _written_offset(conversation) or configured:
        return conversation
    return conversation.model_copy(update={"timezone": MACHINE_ZONE})


def _written_offset(conversation: Conversation) -> str | None:
    """The speaker's offset may be in some of the stamps only."""
    stamps = [conversation.completed_at, *(message.at for message in reversed(conversation.messages))]
    return next((f"{stamp:%z}"[:5] for stamp in stamps if stamp and stamp.utcoffset()), None)


def dated(runtime: Runtime, conversation: Conversation, *, imported: bool = False) -> Conversation:
    """Give each message its time, for intake. One that has none is said now, unless it is `imported`.

    Nothing is said later than it arrived, so a message from the future takes the time of the next
    believable one, or else of its arrival. Messages with one time are ordered by their positions.
    """
    arrived, completed_at = runtime.clock(), conversation.completed_at
    zone = conversation.timezone or _written_offset(conversation) or runtime.settings.timezone
    ended = completed_at or (_before_all_dates(runtime) if imported else arrived)
    latest = min(completed_at or arrived, arrived)
    messages = []
    for message in reversed(conversation.messages):
        at = message.at or ended
        if at > arrived:
            at = latest.astimezone(at.tzinfo if at.utcoffset() else UTC)
        elif message.at:
            latest = at
        at = in_zone(at, zone)
        messages.append(message.model_copy(update={"at": min(at, arrived.astimezone(at.tzinfo))}))
    # It can be part of the conversation's identity, which must not depend on an offset.
    completed_at = completed_at and completed_at.astimezone(UTC)
    return conversation.model_copy(update={"messages": messages[::-1], "completed_at": completed_at})


def _before_all_dates(runtime: Runtime) -> datetime:
    """Among themselves, undated chats count in the order of their import."""
    with runtime.database.read() as connection:
        return UNDATED + timedelta(milliseconds=progress.last_event_id(connection))
