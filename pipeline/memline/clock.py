"""Times are aware and in UTC everywhere; a clock is passed in so that tests can move it."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from pydantic import TypeAdapter

from memline.errors import InvalidInputError
from memline.redaction import redact

Clock = Callable[[], datetime]

# Wide enough for any chat, and narrow enough that adding a retention period cannot overflow.
_YEARS = range(1970, 3000)
_DATETIME = TypeAdapter(datetime)
# As epoch seconds, "2026" and "20260301" would be in 1970, which nobody means.
_DATE_WITHOUT_DASHES = re.compile(r"\s*\d{4,8}\s*")


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_time(value: object) -> datetime:
    """Read ISO 8601 (`T` or a space) or epoch seconds or milliseconds. No zone means UTC."""
    if isinstance(value, str) and _DATE_WITHOUT_DASHES.fullmatch(value):
        raise InvalidInputError(f"{value.strip()!r} is not a time; write a whole date, like 2026-03-01")
    try:
        moment = _DATETIME.validate_python(value.strip() if isinstance(value, str) else value)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        shown = redact(str(value)[:1000])[:40]
        raise InvalidInputError(
            f"{shown!r} is not a time; write it like 2026-03-01T10:00:00Z or as epoch seconds"
        ) from None
    if moment.year not in _YEARS:
        raise InvalidInputError(f"the year {moment.year} is outside {_YEARS[0]} to {_YEARS[-1]}")
    return moment
