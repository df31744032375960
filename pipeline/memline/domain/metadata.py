"""The metadata that an application attaches to a conversation: its limits, and its redaction."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from memline.domain.history import FORGOTTEN
from memline.errors import InvalidInputError, LimitError
from memline.text.redaction import REDACTED, redact
from memline.text.words import storable, word_count

MAX_METADATA_KEYS = 64
MAX_METADATA_CHARACTERS = 16_384
_KEY_LENGTH = 128
_PROSE_WORDS = 3


def checked_metadata(given: object) -> dict[str, Any]:
    """As JSON holds it, so a UUID or a time becomes its text."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InvalidInputError("must be an object")
    if len(given) > MAX_METADATA_KEYS or any(len(str(key)) > _KEY_LENGTH for key in given):
        raise LimitError(f"is limited to {MAX_METADATA_KEYS} keys of {_KEY_LENGTH} characters")
    try:
        text = json.dumps(to_jsonable_python(dict(given)), ensure_ascii=False, allow_nan=False)
    except ValueError:
        raise InvalidInputError("must hold only what JSON can") from None
    if len(text) > MAX_METADATA_CHARACTERS:
        raise LimitError(f"is limited to {MAX_METADATA_CHARACTERS:,} characters as JSON")
    checked: dict[str, Any] = json.loads(text)
    return checked


def is_prose(text: str) -> bool:
    """A shorter value is the application's own label, such as a tenant, and no copy of what was said."""
    return word_count(text) >= _PROSE_WORDS


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """The value, with each text in it changed."""
    if isinstance(value, dict):
        return {key: with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def without_prose(value: Any, is_to_go: Callable[[str], bool]) -> Any:
    return with_texts(value, lambda text: FORGOTTEN if is_prose(text) and is_to_go(text) else text)


def redacted(item: tuple[str, Any]) -> tuple[str, Any]:
    """A value is read together with its key, which can be all that gives a password away."""
    key, value = redact(storable(item[0])), item[1]
    if isinstance(value, dict):
        return key, dict(map(redacted, value.items()))
    if isinstance(value, list):
        return key, [redacted((key, each))[1] for each in value]
    if isinstance(value, str) and (clean := redact(storable(value))) != value:
        return key, clean
    named = f'"{key}": "{value}"'
    return key, value if value is None or isinstance(value, bool) or redact(named) == named else REDACTED
