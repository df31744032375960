"""memline's own conversation-completed event, when it is backfilled and not published."""

from collections.abc import Iterator

from memline.errors import InvalidInputError
from memline.importers.chats import ImportedChat
from memline.importers.formats import messages
from memline.importers.formats.fields import Json, as_objects, first
from memline.importers.owners import owner

_OWN_FIELDS = ("conversation_id", "completed_at", "user", "project", "id_namespace")


def recognises(record: Json) -> bool:
    """With none of its own fields, an event is a plain message array."""
    return "messages" in record and any(field in record for field in _OWN_FIELDS)


def read(record: Json) -> Iterator[ImportedChat]:
    if not isinstance(record["messages"], list):
        raise InvalidInputError("messages: must be a list")
    # An application's log can have a `conversation_id` too, and its own names for times.
    is_log = not (
        record.get("completed_at") or any(turn.get("at") for turn in as_objects(record["messages"]))
    )
    yield ImportedChat(
        messages.turns(record) if is_log else record["messages"],
        started_at=first(record, *messages.TIME_FIELDS) if is_log else None,
        id=record.get("conversation_id"),
        title=record.get("title"),
        completed_at=record.get("completed_at"),
        project=record.get("project"),
        user=owner(record),
        id_namespace=record.get("id_namespace"),
        timezone=record.get("timezone"),
        activity=record.get("activity") if isinstance(record.get("activity"), dict) else None,
        metadata=record.get("metadata"),
        inherit_times=is_log,
    )
