"""Every error memline raises on purpose. Messages name the cause and its fix, never a user's text."""

from collections.abc import Iterator
from contextlib import contextmanager


class MemlineError(Exception):
    """The root of memline's errors."""


class ConfigError(MemlineError):
    """A setting is missing or wrong."""


class InvalidInputError(MemlineError, ValueError):
    """An event, file or argument cannot be used. Nothing was changed."""


class LimitError(InvalidInputError):
    """The input is past one of the documented limits."""


class ChangedError(InvalidInputError):
    """A memory is no longer as the caller saw it."""


class NotFoundError(MemlineError, LookupError):
    """No such memory or event belongs to this user."""


class StoreError(MemlineError):
    """The store cannot be opened or used."""


class UnavailableError(MemlineError):
    """A service is away or a spend limit is reached. Work pauses and uses up no attempts."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class SuspectError(UnavailableError):
    """What an outage looks like, and also a request that the service chokes on. Other calls tell which."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, symptom: str = "no answer came"
    ) -> None:
        super().__init__(message, retry_after=retry_after)
        self.symptom = symptom


class TransientError(MemlineError):
    """This try went wrong and another may not. It uses up an attempt."""


class PermanentError(MemlineError):
    """Trying again cannot help, so the event fails at once."""


class LeaseLostError(MemlineError):
    """Another worker has taken the event over, so this one's work on it is rolled back."""


@contextmanager
def blamed_on(place: str) -> Iterator[None]:
    """Put the name of a field, a line or a file before what is wrong with the input."""
    try:
        yield
    except InvalidInputError as error:
        raise type(error)(f"{place}: {error}") from None
