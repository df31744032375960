"""The conversation-completed event, and the limits on it."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from memline.domain.metadata import checked_metadata
from memline.domain.sdk_objects import plain, plain_messages
from memline.errors import InvalidInputError, LimitError, blamed_on
from memline.text.clock import check_zone, parse_stamp
from memline.text.redaction import redact_id
from memline.text.words import storable

MAX_EVENT_BYTES = 32 * 1024 * 1024
MAX_MESSAGES = 10_000
MAX_NESTING = 64
MAX_ID_LENGTH = 256
INSTRUCTIONS_ID = "chatgpt-custom-instructions"
"""A conversation's id. It is the same in every export, so that a new wording replaces the old."""

Role = Literal["user", "assistant", "system", "tool"]

_ROLE_ALIASES = {
    "human": "user",
    "ai": "assistant",
    "bot": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "developer": "system",
    "function": "tool",
}
# What applications call the person, in lower case and without separators. Ids come before names.
_USER_FIELDS = (
    *("user", "userid", "useruuid", "enduser", "enduserid", "customerid", "memberid"),
    *("ownerid", "senderid", "authorid", "useremail", "username"),
)
_MOST_LINES = 50
_LONGEST_LINE = 1000
_TEXT_BLOCKS = ("text", "input_text", "output_text")


def check_id(value: str) -> str:
    """An id that a store could not keep as it is is refused, not altered."""
    if not value:
        raise InvalidInputError("an id cannot be empty")
    if len(value) > MAX_ID_LENGTH:
        raise LimitError(f"an id is limited to {MAX_ID_LENGTH} characters")
    if storable(value) != value:
        raise InvalidInputError("an id cannot hold NUL or half of a surrogate pair")
    return value


def as_id(name: str, value: object) -> str:
    """An argument that names something, as text."""
    with blamed_on(name):
        if not isinstance(text := _id_as_text(value), str):
            raise InvalidInputError("an id must be a string, a whole number or a UUID")
        return check_id(text)


def stored_id(value: object, name: str = "id") -> str:
    """The id of a conversation, message or project as the store knows it, which is without secrets."""
    return redact_id(as_id(name, value))


def named_user(record: object) -> tuple[str, str] | tuple[None, None]:
    """The field in which an event or message names a person, also in its `metadata`, and that person."""
    if not isinstance(record, Mapping):
        return None, None
    for fields in (record, record.get("metadata")):
        if not isinstance(fields, Mapping):
            continue
        keys = {str(key).lower().replace("_", "").replace("-", ""): key for key in fields}
        for key in (keys[name] for name in _USER_FIELDS if name in keys):
            value = fields[key]
            if isinstance(value, Mapping):
                value = next(filter(None, map(value.get, ("id", "uuid", "email", "username", "name"))), None)
            if value not in (None, "") and not isinstance(value, bool | list | Mapping):
                return (key if fields is record else f"metadata.{key}"), str(value)
    return None, None


def is_users(message: object) -> bool:
    return isinstance(message, Mapping) and _role(message.get("role", message.get("from"))) == "user"


def owner_of(event: Mapping[str, Any]) -> str | None:
    """The one person whom an event, or else the user's messages in it, name."""
    field, owner = named_user(event)
    messages = event.get("messages")
    named = [named_user(each) for each in messages if is_users(each)] if isinstance(messages, list) else []
    speakers = {name for _, name in named if name}
    if len(speakers) > 1 or any(key == field and name != owner for key, name in named):
        raise InvalidInputError(
            'it names several users; give each their own conversation, or call the speakers of a group "name"'
        )
    return owner or next(iter(speakers), None)


def _id_as_text(value: object) -> object:
    return str(value) if type(value) is int or isinstance(value, UUID | PurePath) else value


def _blank_as_none(value: object) -> object:
    return None if value == "" else value


def _role(value: object) -> object:
    if not isinstance(value, str):
        return value
    role = value.strip().lower()
    return _ROLE_ALIASES.get(role, role)


def _storable(value: object) -> object:
    return storable(value) if isinstance(value, str) else value


def _block_text(block: object) -> str:
    if isinstance(block, str):
        return block
    if not isinstance(block := plain(block), Mapping):
        raise InvalidInputError("a block must be a string or an object with a type")
    if block.get("type", "text") not in _TEXT_BLOCKS:
        return ""
    if not isinstance(text := block.get("text"), str):
        raise InvalidInputError('a text block needs a string in "text"')
    return text


def content_text(content: object) -> str:
    """Only text blocks are words that someone wrote: tool results and images are left out."""
    if content is None:
        return ""
    if isinstance(content, list | tuple):
        content = "\n".join(filter(None, map(_block_text, content)))
    if not isinstance(content, str):
        raise InvalidInputError("must be a string or a list of blocks")
    return storable(content).replace("\r\n", "\n")


Id = Annotated[str, BeforeValidator(_id_as_text), AfterValidator(check_id)]
OptionalId = Annotated[Id | None, BeforeValidator(_blank_as_none)]
StoredId = Annotated[Annotated[Id, AfterValidator(redact_id)] | None, BeforeValidator(_blank_as_none)]
OptionalTime = Annotated[
    Annotated[datetime, BeforeValidator(parse_stamp)] | None, BeforeValidator(_blank_as_none)
]
OptionalZone = Annotated[Annotated[str, AfterValidator(check_zone)] | None, BeforeValidator(_blank_as_none)]


class Message(BaseModel):
    """One turn. `name` tells speakers apart where several people speak.

    A `scripted` message has the user's role, but a program wrote it. It yields no memories.
    """

    model_config = ConfigDict(frozen=True)

    role: Annotated[Role, BeforeValidator(_role)]
    content: Annotated[
        str, BeforeValidator(content_text, json_schema_input_type=str | list[str | dict[str, Any]] | None)
    ]
    id: StoredId = None
    at: OptionalTime = None
    name: OptionalId = None
    scripted: bool = False

    @model_validator(mode="before")
    @classmethod
    def _allow_a_bare_tool_call(cls, message: object) -> object:
        if isinstance(message, Mapping) and ("tool_calls" in message or "function_call" in message):
            return {"content": None, **message}
        return message


def _latest_lines(lines: list[str]) -> list[str]:
    """One that is too long is left out, because a cut could part a secret from what gives it away."""
    return [storable(line) for line in lines if 0 < len(line) <= _LONGEST_LINE][-_MOST_LINES:]


_Lines = Annotated[list[str], AfterValidator(_latest_lines)]


class Activity(BaseModel):
    """What a coding assistant has done in a conversation so far. It goes into the hand-off."""

    model_config = ConfigDict(frozen=True)

    branch: Annotated[str | None, BeforeValidator(_storable)] = None
    commits: _Lines = Field(default=[], description="Each as its subject, after its hash if that is known.")
    files: _Lines = Field(default=[], description="The paths that were changed.")
    todo: _Lines = Field(default=[], description="What is still to be done.")
    injected: list[str] = Field(
        default=[], description="Memory that the assistant was shown. It is not stored, and no echo of it is."
    )


class Conversation(BaseModel):
    """A finished conversation, or all of it so far.

    Conversations that share an `id_namespace` share message ids, as resumed transcripts do.
    """

    model_config = ConfigDict(frozen=True)

    messages: list[Message] = Field(min_length=1)
    conversation_id: StoredId = None
    user: Id | None = None
    project: StoredId = None
    title: Annotated[str | None, BeforeValidator(_storable)] = None
    completed_at: OptionalTime = None
    timezone: OptionalZone = None
    id_namespace: OptionalId = None
    activity: Activity | None = None
    metadata: Annotated[
        dict[str, Any], BeforeValidator(checked_metadata, json_schema_input_type=dict[str, Any] | None)
    ] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_misnamed_user(cls, event: object) -> object:
        """Other unknown fields are ignored. This one would mix many people's memories in one user."""
        if isinstance(event, Mapping) and owner_of(event) and event.get("user") is None:
            if name := named_user(event)[0]:
                raise InvalidInputError(f'"{name}" is not a field of an event; call it "user"')
            raise InvalidInputError('its messages name a user; put "user" on the event')
        return event

    @model_validator(mode="before")
    @classmethod
    def _check_limits(cls, event: object) -> object:
        if isinstance(event, Mapping) and isinstance(messages := event.get("messages"), list | tuple):
            if len(messages) > MAX_MESSAGES:
                raise LimitError(f"an event is limited to {MAX_MESSAGES:,} messages; publish it in parts")
            read = ([each] if isinstance(each, Message) else plain_messages(each) for each in messages)
            event = {**event, "messages": [each for some in read for each in some]}
        _check_size_and_nesting(event)
        return event

    @classmethod
    def parse(cls, event: object) -> Self:
        """Validate an event. The error names the field and never repeats the conversation."""
        if isinstance(event, cls):
            return event
        if not isinstance(event, Mapping):
            raise InvalidInputError('an event must be an object with a "messages" list')
        try:
            return cls.model_validate(event)
        except ValidationError as error:
            raise explain(error) from None


def _check_size_and_nesting(event: object) -> None:
    size, level = 0, [event]
    for _ in range(MAX_NESTING + 1):
        inner: list[object] = []
        for value in level:
            if isinstance(value, Message):
                value = value.content
            if isinstance(value, str):
                size += len(value if value.isascii() else value.encode(errors="replace"))
            elif isinstance(value, dict | list):
                inner += value.values() if isinstance(value, dict) else value
                size += len(value)
            if size > MAX_EVENT_BYTES:
                raise LimitError(f"an event is limited to {MAX_EVENT_BYTES >> 20} MiB; publish it in parts")
        if not inner:
            return
        level = inner
    raise LimitError(f"an event is limited to {MAX_NESTING} levels of nesting")


def explain(error: ValidationError) -> InvalidInputError:
    """Turn a validation error into one line about its first problem."""
    problem = error.errors(include_input=False)[0]
    cause = problem.get("ctx", {}).get("error")
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    reason = str(cause) if cause else problem["msg"][0].lower() + problem["msg"][1:]
    kind = LimitError if isinstance(cause, LimitError) else InvalidInputError
    return kind(f"{path.lstrip('.')}: {reason}" if path else reason)
