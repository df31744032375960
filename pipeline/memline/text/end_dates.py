"""The last day that a passing remark looks ahead to, as in `They're coming for Christmas`."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from memline.text.clock import is_undated
from memline.text.dates import CHINESE_WEEKDAYS, WEEKDAYS, number_of, periods_in
from memline.text.words import fold

# A day further off than this is likelier to be the one just past.
_DAYS_AHEAD = 183
_LONGEST_PERIOD = timedelta(days=100)
# The last day of each. One that moves has the latest on which it can fall.
_FEASTS = {
    r"\b(?:christmas|xmas)\b|圣诞": (12, 26),
    r"\bnew year|元旦|跨年": (1, 1),
    r"\b(?:chinese|lunar) new year|\bspring festival|春节|过年|除夕": (2, 27),
    r"\bvalentine|情人节": (2, 14),
    r"清明": (4, 6),
    r"\beaster\b|复活节": (4, 26),
    r"五一|劳动节": (5, 5),
    r"端午": (6, 25),
    r"中秋|国庆": (10, 8),
    r"\bhalloween|万圣节": (10, 31),
    r"\bthanksgiving|感恩节": (11, 28),
}
_UNTIL = r"(?:until|till|til|through)"
_COUNT = r"(\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_WEEKDAY = re.compile(
    rf"\b(?:{_UNTIL}|by|on) ({'|'.join(WEEKDAYS)})\b|(?<![上下])(?:周|星期|礼拜)([一二三四五六日天])"
)
_DAY_OF_MONTH = re.compile(rf"\b(?:{_UNTIL}|by|on) the (\d\d?)(?:st|nd|rd|th)\b(?! of)|到 ?(\d\d?) ?号")
_STRETCH = re.compile(
    rf"(?<!been )\b(?:in|for the next|for another|(?:away|off|here|there|out|leave) for) {_COUNT} "
    r"(day|week|month)s?\b"
    r"|(?:接下来|未来|还要|还有)\D{0,3}?(\d{1,3}|[一二两三四五六七八九十])个?(天|周|星期|月)"
)
_DAYS_IN = {"day": 1, "天": 1, "week": 7, "周": 7, "星期": 7, "month": 31, "月": 31}
_MONTH_END = re.compile(r"\bend of (?:the|this) month\b|(?<![\d一二三四五六七八九十个])月[底末]")
_LOOKS_BACK = re.compile(r"\d{4}|\b(?:last|ago|since|was|were)\b|去年|前年")
# A week is given as its month, which would make it last too long.
_ROUGH_BRACKET = re.compile(r" \([a-z]+ \d{4}(?: to [a-z]+ \d{4})?\)|\(\d{4}年\d+月(?:至\d{4}年\d+月)?\)")
_ENDS_THEN = re.compile(rf"\b{_UNTIL}\b|直到|为止")


def lasts_until(text: str, said_at: datetime, usual_life: timedelta) -> datetime | None:
    """When the date that it names is over everywhere on earth. None leaves it the usual life.

    A nearer date shortens that only after `until`, since `I start tomorrow` matters beyond tomorrow.
    """
    if is_undated(said_at):
        return None
    text, today = _ROUGH_BRACKET.sub("", fold(text)), said_at.date()
    last = max([*_dates(text, said_at), *_days_by_name(text, today)], default=None)
    if last is None or last < today:
        return None
    end = datetime.combine(last + timedelta(1), time(12), UTC)
    return end if end > said_at + usual_life or _ENDS_THEN.search(text) else None


def _dates(text: str, said_at: datetime) -> Iterator[date]:
    for period in periods_in(text, said_at):
        last = (period.end - timedelta(1)).date()
        if period.end - period.start > _LONGEST_PERIOD:
            continue
        # A date with no year was read as the latest one that has begun.
        if (said_at.date() - last).days > _DAYS_AHEAD and not _LOOKS_BACK.search(text):
            last += date(last.year + 1, last.month, 1) - last.replace(day=1)
        yield last


def _days_by_name(text: str, today: date) -> Iterator[date]:
    coming = [today + timedelta(days) for days in range(_DAYS_AHEAD)]
    for pattern, feast in _FEASTS.items():
        if re.search(pattern, text):
            yield from (day for day in coming if (day.month, day.day) == feast)
    for english, chinese in _WEEKDAY.findall(text):
        weekday = WEEKDAYS[english] if english else CHINESE_WEEKDAYS[chinese]
        yield next(day for day in coming[1:] if day.weekday() == weekday)
    for english, chinese in _DAY_OF_MONTH.findall(text):
        yield next((day for day in coming if day.day == int(english or chinese)), today)
    for count, unit, chinese_count, chinese_unit in _STRETCH.findall(text):
        yield today + timedelta(number_of(count or chinese_count) * _DAYS_IN[unit or chinese_unit])
    if _MONTH_END.search(text):
        yield max(day for day in coming if day.month == today.month)
