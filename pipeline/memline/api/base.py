"""What the parts of `Memline` share: the runtime, and the reading of arguments."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum, StrEnum
from typing import Final, TypeVar

from memline.config.settings import Settings
from memline.domain.events import check_id
from memline.domain.memory import Memory, Status
from memline.domain.records import Record
from memline.errors import InvalidInputError
from memline.ingest.intake import user_for_none
from memline.runtime.parts import Runtime
from memline.text.redaction import redact_id

Choice = TypeVar("Choice", bound=StrEnum)


class Default(Enum):
    """Tells a `user` that was left out from one that came out as None, as an anonymous visitor's does."""

    USER = "the `user` setting"


DEFAULT: Final = Default.USER
User = str | Default | None


class Base:
    _runtime: Runtime

    @property
    def settings(self) -> Settings:
        return self._runtime.settings

    def _user(self, user: User) -> str:
        if user is DEFAULT:
            return self.settings.user
        return user_for_none(self.settings) if user is None else _named_id("user", user)

    def _project(self, project: str | None) -> str | None:
        return redact_id(_named_id("project", project)) if project else None

    def _expiry(self) -> datetime:
        """A temporary memory that was last said by this time has expired."""
        return self._runtime.clock() - self._runtime.timeline.temporary_life

    def _as_memory(self, record: Record) -> Memory:
        if record.status is Status.ACTIVE and self._runtime.timeline.expired(record, self._runtime.clock()):
            record.status = Status.EXPIRED
        return record.as_memory()


def choice(kind: type[Choice], value: str) -> Choice:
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


def _named_id(name: str, value: str) -> str:
    try:
        return check_id(str(value))
    except InvalidInputError as error:
        raise type(error)(f"{name}: {error}") from None
