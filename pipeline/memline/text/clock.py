"""Times are aware, and in UTC except where the speaker's own day matters.

A clock is passed in so that tests can move it.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import TypeAdapter

from memline.errors import InvalidInputError
from memline.text.redaction import redact

Clock = Callable[[], datetime]

MACHINE_ZONE = "local"
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
"""What is imported without a time is placed in this year, so that anything with a date comes after it."""
EARLIEST_DATE = UNDATED.replace(year=UNDATED.year + 1)

# Wide enough for any chat, and narrow enough that adding a retention period cannot overflow.
_YEARS = range(1970, 3000)
_DATETIME = TypeAdapter(datetime)
# As epoch seconds, "2026" and "20260301" would be in 1970, which nobody means.
_DATE_WITHOUT_DASHES = re.compile(r"\s*\d{4,8}\s*")
_DATE_ALONE = re.compile(r"\s*\d{4}-\d\d-\d\d\s*")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?")
# Marks a date without a time of day, which is that date in whichever zone the speaker is.
_WHOLE_DAY = timezone(timedelta(0), "whole day")


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_time(value: object) -> datetime:
    """Read ISO 8601 (`T` or a space) or epoch seconds or milliseconds. No zone means UTC."""
    return parse_stamp(value).astimezone(UTC)


def parse_stamp(value: object) -> datetime:
    """As `parse_time`, but it keeps the offset that was written."""
    if isinstance(value, str) and _DATE_WITHOUT_DASHES.fullmatch(value):
        raise InvalidInputError(f"{value.strip()!r} is not a time; write a whole date, like 2026-03-01")
    try:
        moment = _DATETIME.validate_python(value.strip() if isinstance(value, str) else value)
        if type(value) is date or (isinstance(value, str) and _DATE_ALONE.fullmatch(value)):
            moment = moment.replace(tzinfo=_WHOLE_DAY)
        elif moment.tzinfo is not _WHOLE_DAY:
            moment = _with_fixed_offset(moment)
        year = moment.astimezone(UTC).year
    except (ValueError, OverflowError):
        shown = redact(str(value)[:1000])[:40]
        raise InvalidInputError(
            f"{shown!r} is not a time; write it like 2026-03-01T10:00:00Z or as epoch seconds"
        ) from None
    if year not in _YEARS:
        raise InvalidInputError(f"the year {year} is outside {_YEARS[0]} to {_YEARS[-1]}")
    return moment


def check_zone(name: str) -> str:
    _zone(name := name.strip())
    return name


def in_zone(moment: datetime, zone: str | None) -> datetime:
    """As the speaker's clock showed it. An offset of its own, other than UTC's, outranks the zone."""
    if zone is None or moment.utcoffset() or is_undated(moment):
        return moment
    there = moment.astimezone(_zone(zone))
    if moment.tzinfo is _WHOLE_DAY and there.date() < moment.date():
        there = (moment - (there.utcoffset() or timedelta(0))).astimezone(there.tzinfo)
    return _with_fixed_offset(there)


def period_bound(value: object, zone: str | None, *, end: bool) -> datetime:
    """A date alone means the start of that day in the zone or, at a period's `end`, its last moment."""
    moment = parse_stamp(value)
    if moment.tzinfo is _WHOLE_DAY:
        moment += timedelta(days=1, microseconds=-1) if end else timedelta(0)
        moment = moment.replace(tzinfo=_zone(zone) if zone else UTC)
    return moment.astimezone(UTC)


def is_undated(moment: datetime) -> bool:
    return moment.year <= UNDATED.year


def day_of(moment: datetime) -> str:
    return "undated" if is_undated(moment) else f"{moment:%Y-%m-%d}"


def _with_fixed_offset(moment: datetime) -> datetime:
    """Two times in one named zone compare by the wall clock, which goes back in autumn."""
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta(0)))


def _zone(name: str) -> tzinfo | None:
    """None is the machine's zone, as `astimezone` has it."""
    if name == MACHINE_ZONE:
        return None
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(
            f"{redact(name[:1000])[:40]!r} is not a time zone; write it like Asia/Shanghai or +08:00"
        ) from None
