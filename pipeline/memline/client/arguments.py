"""Checking what a caller passes: its kind, its form and the limits on it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from enum import Enum, StrEnum
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import FunctionType, UnionType
from typing import IO, Any, Final, TypeVar, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

from memline.config.settings import Settings, user_for_none
from memline.domain.events import Conversation, as_id, content_text, stored_id
from memline.domain.history import Bounds
from memline.domain.metadata import checked_metadata
from memline.domain.sdk_objects import plain
from memline.errors import InvalidInputError, LimitError, blamed_on
from memline.text import injected
from memline.text.clock import period_bound
from memline.text.redaction import redact
from memline.text.words import normalise_tags, storable

MAX_HITS = 1000
MAX_RECALLED = 100
MAX_TOKENS = 10_000_000
MAX_STATEMENT_CHARACTERS = 2000
MAX_STATEMENT_TAGS = 16
LARGEST = 2**31 - 1

# NumPy's numbers will do, and any value counts as true or false.
_STANDS_FOR: dict[object, type] = {int: Integral, float: Real, bool: object, Any: object}

Class = TypeVar("Class", bound=type)
Member = TypeVar("Member", bound=StrEnum)


class Default(Enum):
    """Tells a `user` that was left out from one that came out as None, as an anonymous visitor's does."""

    USER = "the `user` setting"


DEFAULT: Final = Default.USER
Id = str | int | UUID | PathLike[str]
Time = datetime | date | str | float
User = Id | Default | None
Versions = str | Iterable[str]
Question = str | Sequence[Any] | Mapping[str, Any] | BaseModel


def user_id(settings: Settings, user: User) -> str:
    if user is DEFAULT:
        return settings.user
    return user_for_none(settings) if user is None else as_id("user", user)


def project_id(project: Id | None) -> str | None:
    return None if project in (None, "") else stored_id(project, "project")


def bounds(settings: Settings, project: str | None, since: Time | None, until: Time | None) -> Bounds:
    start = None if since is None else period_bound(since, settings.timezone, end=False)
    end = None if until is None else period_bound(until, settings.timezone, end=True)
    if start and end and end < start:
        raise InvalidInputError("until is before since, so nothing lies between them")
    return Bounds(project_id(project), start, end)


def choice(kind: type[Member], value: str) -> Member:
    try:
        return kind(value)
    except ValueError:
        raise InvalidInputError(f"{str(value)[:40]!r} is not one of: {', '.join(kind)}") from None


def several(values: str | Iterable[str]) -> list[str]:
    """One string is one value, not its letters."""
    return [values] if isinstance(values, str) else list(values)


def within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InvalidInputError(f"{name} must be from {least:,} to {most:,}")


def statement(text: str) -> str:
    """A memory's text as a person or model gave it, made safe to store."""
    if len(text) > MAX_STATEMENT_CHARACTERS:
        raise LimitError(
            f"a memory is limited to {MAX_STATEMENT_CHARACTERS:,} characters; publish longer text"
        )
    if not (text := redact(injected.strip(storable(text)))):
        raise InvalidInputError("there is nothing to remember in an empty text")
    return text


def given_tags(tags: Iterable[str]) -> list[str]:
    if len(tags := several(tags)) > MAX_STATEMENT_TAGS:
        raise LimitError(f"a memory is limited to {MAX_STATEMENT_TAGS} tags")
    return normalise_tags(map(redact, tags))


def query_text(query: object) -> str:
    """A question as text, whether it is a string, content blocks or a whole message."""
    if isinstance(message := plain(query), Mapping):
        query = message.get("content", [message])
    with blamed_on("query"):
        return content_text(query)


def users_event(settings: Settings, event: object, user: User) -> Conversation:
    """An event, as that of the user who is named beside it."""
    if user is DEFAULT:
        return Conversation.parse(event)
    owner = user_id(settings, user)
    named = {**event, "user": event.get("user") or owner} if isinstance(event, Mapping) else event
    if (conversation := Conversation.parse(named)).user not in (None, owner):
        raise InvalidInputError("user: the event names another user")
    return conversation.model_copy(update={"user": owner})


def wanted_metadata(given: object) -> dict[str, Any]:
    with blamed_on("metadata"):
        return checked_metadata(given)


def kinds_checked(cls: Class) -> Class:
    """Hold callers to the methods' annotations, so that a wrong kind of value is refused by name."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(cls, name, _checked(member))
    return cls


def _checked(method: FunctionType) -> Callable[..., object]:
    positional = method.__code__.co_varnames[: method.__code__.co_argcount]

    @wraps(method)
    def call(*args: object, **kwargs: object) -> object:
        for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
            if not _fits(value, method.__annotations__.get(name, Any)):
                raise InvalidInputError(
                    f"{name}: this {type(value).__name__} is not the kind of value that it takes"
                )
        return method(*args, **kwargs)

    return call


def _fits(value: object, annotation: object) -> bool:
    kind = get_origin(annotation) or annotation
    if kind in (Union, UnionType):
        return any(_fits(value, each) for each in get_args(annotation))
    if kind is IO:
        return hasattr(value, "read") or hasattr(value, "write")
    if kind is Iterable and isinstance(value, list | tuple | set):
        return all(_fits(each, get_args(annotation)[0]) for each in value)
    # An annotation in quotes names a class that is not imported.
    return not isinstance(kind, type) or isinstance(value, _STANDS_FOR.get(kind, kind))
