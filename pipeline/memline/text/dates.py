"""Dates in English and Chinese: pinning down relative ones, and finding the period a text names.

Weeks start on Monday and seasons are the northern ones. "Today" is the date in the zone of the
time that is passed in.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Literal, NamedTuple

from memline.text.clock import is_undated
from memline.text.words import blank, has_cjk


@dataclass(frozen=True)
class Period:
    """From `start` up to but not including `end`, both midnights in the asker's zone."""

    start: datetime
    end: datetime


class _Span(NamedTuple):
    start: date
    end: date
    precision: Literal["day", "month", "year"]


_Reader = Callable[[re.Match[str], date], _Span]


def _numbered(words: str, first: int) -> dict[str, int]:
    """Number the words in order; spellings joined by `|` share a number."""
    return {word: n for n, group in enumerate(words.split(), first) for word in group.split("|")}


# Not the calendar module's names, which follow the locale.
_YEAR_OF_NAMES = "January February March April May June July August September October November December"
_MONTH_NAMES = _YEAR_OF_NAMES.split()
_MONTHS = _numbered(" ".join(f"{name}|{name[:3]}" for name in _MONTH_NAMES).lower(), 1) | {"sept": 9}
WEEKDAYS = _numbered("monday|mon tuesday|tues|tue wednesday thursday|thurs friday|fri saturday sunday", 0)
CHINESE_WEEKDAYS = _numbered("一 二 三 四 五 六 日|天", 0)
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASONS |= {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_COUNTS = _numbered("one|a|an two three four five six seven eight nine ten eleven twelve", 1)
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30}
_DIGITS = _numbered("一 二|两 三 四 五 六 七 八 九", 1)
_STEPS = _numbered("上上 last|上 this|这|本 next|下 下下", -2) | {"this past": -1, "this coming": 1}
_YEARS = _numbered("大前年 前年 去年 今年 明年 后年", -3)
_DAYS = _numbered("大前天 前天 昨天|昨日|昨晚 今天|今晚|今早 明天|明晚|明早 后天 大后天", -3)
_DAYS |= _numbered("yesterday today|tonight tomorrow", -1)
_DAYS |= {"day before yesterday": -2, "last night": -1, "day after tomorrow": 2}
_DAYS |= {"this morning": 0, "this afternoon": 0, "this evening": 0}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}


def number_of(word: str) -> int:
    if word.isdecimal():
        return int(word)
    tens, ten, ones = word.partition("十")
    if ten:
        return 10 * (_DIGITS[tens] if tens else 1) + (_DIGITS[ones] if ones else 0)
    return (_COUNTS | _DIGITS | _MONTHS)[word]


def _months(year: int, month: int, count: int = 1) -> _Span:
    """`count` months from the given one, which may lie outside 1 to 12."""
    start, end = (date(year + (m - 1) // 12, (m - 1) % 12 + 1, 1) for m in (month, month + count))
    return _Span(start, end, "month" if count == 1 else "year")


def _days(start: date, count: int = 1) -> _Span:
    return _Span(start, start + timedelta(count), "day" if count == 1 else "month")


def _shift(today: date, unit: str, steps: int) -> _Span:
    monday = today - timedelta(today.weekday())
    match _UNITS.get(unit, unit):
        case "day":
            return _days(today + timedelta(steps))
        case "week":
            return _days(monday + timedelta(weeks=steps), 7)
        case "weekend" | "周末":
            return _days(monday + timedelta(5, weeks=steps), 2)
        case "month":
            return _months(today.year, today.month + steps)
        case _:
            return _months(today.year + steps, 1, 12)


def _named_day(found: re.Match[str], today: date) -> _Span:
    return _shift(today, "day", _DAYS[found[0]])


def _stepped(found: re.Match[str], today: date) -> _Span:
    return _shift(today, found["unit"], _STEPS[found["step"]])


def _counted(found: re.Match[str], today: date) -> _Span:
    return _shift(today, found["unit"], number_of(found["count"]) * (-1 if found["back"] else 1))


def _roughly(found: re.Match[str], today: date) -> _Span:
    """A few days ago is known to the month, and a few months ago to the year."""
    unit = _UNITS.get(found["unit"], found["unit"])
    start, end = _shift(today, unit, -4).start, _shift(today, unit, -2).end
    return _Span(start, end, "month" if unit in ("day", "week") else "year")


def _weekday(found: re.Match[str], today: date) -> _Span:
    step, weekday = found["step"], (WEEKDAYS | CHINESE_WEEKDAYS)[found["name"]]
    if step in ("last", "this past"):
        return _shift(today, "day", -((today.weekday() - weekday) % 7 or 7))
    if step == "this coming":
        return _shift(today, "day", (weekday - today.weekday()) % 7 or 7)
    return _shift(today, "day", weekday - today.weekday() + 7 * _STEPS[step])


def _part_of_year(found: re.Match[str], today: date) -> _Span:
    name, step = found["name"], _STEPS[found["step"]]
    month, count = (_SEASONS[name], 3) if name in _SEASONS else (_MONTHS[name], 1)
    spans = [_months(today.year + years, month, count) for years in range(-2, 2)]
    if step < 0:
        return [span for span in spans if span.end <= today][-1]
    if step > 0:
        return next(span for span in spans if span.start > today)
    return next((span for span in spans if span.start <= today < span.end), spans[2])


def _calendar(found: re.Match[str], today: date) -> _Span:
    """A date given by its parts. With no year, it is the latest one that has begun."""
    part = found.groupdict()

    def within(year: int) -> _Span:
        if season := part.get("season"):
            return _months(year, _SEASONS[season], 3)
        if not part.get("month"):
            return _months(year, 1, 12)
        first = date(year, number_of(part["month"]), number_of(part.get("day") or "1"))
        return _days(first) if part.get("day") else _months(year, first.month)

    if year := part.get("year"):
        return within(today.year + _YEARS[year] if year in _YEARS else int(year))
    span = within(today.year)
    return span if span.start <= today else within(today.year - 1)


def _any(words: dict[str, int], *, chinese: bool = False) -> str:
    return "|".join(sorted((word for word in words if has_cjk(word) == chinese), key=len, reverse=True))


# Patterns are matched against lower-cased text. A word inside a path or a name is no date.
_START = r"(?<![a-z0-9_/.\\$#@`=-])"
_END = r"(?![a-z0-9_/(`=]|[.-][a-z0-9])"
_NOT_OWNED = "".join(f"(?<!\\b{word} )" for word in ("the", "my", "our", "your", "his", "their", "every"))
_STEP = f"{_NOT_OWNED}(?P<step>{_any(_STEPS)})"
_COUNT = rf"(?<!half )(?<!\d,)(?<!ty )(?P<count>\d{{1,3}}|{_any(_COUNTS)}) (?P<unit>day|week|month|year)s?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?P<month>{_any(_MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NO_QUANTITY = r"(?! ?(?:%|(?:ms|px|[kmg]b|bytes|tokens|lines|rows|files|users|words|times|steps)\b))"
_NO_VERB = r"(?! (?:be|have|not|need|also|still|well|or|fail|take|work|break|cause|help|seem|want)\b)"
_WHEN = "(?:in|during|since|until|before|after|early|late|mid)"

_ZH_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
# Chinese has no spaces, so each guard lists the words whose last character would begin a date.
_ZH_START = "(?<![目之以提当从先]前)(?<![然之以最]后)(?<!过去)(?<!如今)"
_ZH_STEP = "(?<![马晚早以线一加版成基])(?P<step>上上|下下|[上下这本])个?"
_ZH_WEEK = "周(?![期边围报会])|星期|礼拜"
_ZH_DAY = rf"(?: ?(?P<day>{_ZH_NUMBER}) ?[日号])?"
_ZH_IN_YEAR = rf"(?: ?(?P<month>{_ZH_NUMBER}) ?月份?{_ZH_DAY}|(?P<season>[春夏秋冬])[天季])?"


def _english(pattern: str) -> str:
    return f"{_START}(?:{pattern}){_END}"


def _day_of_stepped_month(found: re.Match[str], today: date) -> _Span:
    month = _shift(today, "month", _STEPS[found["step"]])
    return _days(month.start.replace(day=number_of(found["day"]))) if found["day"] else month


_RELATIVE: tuple[tuple[str, _Reader], ...] = (
    (_english(f"(?:{_any(_DAYS)})(?!['’]s)"), _named_day),
    (_english(f"{_STEP} (?P<unit>weekend|week|month|year)(?! of |['’]s)"), _stepped),
    (_english(f"{_STEP} (?P<name>{_any(WEEKDAYS)})(?! of |['’]s)"), _weekday),
    (_english(rf"(?!this may){_STEP} (?P<name>{_any(_MONTHS | _SEASONS)})(?! of |['’]s| \d)"), _part_of_year),
    (_english(f"{_COUNT} (?:(?P<back>ago)|from (?:now|today))"), _counted),
    (_english("(?:few|couple(?: of)?|several) (?P<unit>day|week|month|year)s (?:ago|back)"), _roughly),
    (f"(?=.{_ZH_START})(?:{_any(_DAYS, chinese=True)})", _named_day),
    (f"(?=.{_ZH_START})(?P<year>{_any(_YEARS, chinese=True)}){_ZH_IN_YEAR}", _calendar),
    (f"{_ZH_STEP}(?:{_ZH_WEEK})(?P<name>[一二三四五六日天])(?![直起共般定些下次个气志])", _weekday),
    (f"{_ZH_STEP}(?P<unit>周末|{_ZH_WEEK})", _stepped),
    (f"{_ZH_STEP}月{_ZH_DAY}", _day_of_stepped_month),
    (
        rf"(?<![\d.第月几百一二两三四五六七八九十])(?P<count>{_ZH_NUMBER}) ?个?"
        r"(?P<unit>天|周|星期|礼拜|(?<=个)月|年)[以之]?(?P<back>前)(?![端台])",
        _counted,
    ),
    ("(?<!十)(?=前几|几个?.{1,2}前)前?几个?(?P<unit>天|周|星期|月|年)前?", _roughly),
)
_ABSOLUTE: tuple[tuple[str, _Reader], ...] = tuple(
    (pattern, _calendar)
    for pattern in (
        rf"{_START}{_YEAR}(?P<mark>[-/])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
        _english(rf"{_YEAR}-(?P<month>\d\d)"),
        _english(rf"{_DAY} (?:of )?{_MONTH}\.?,? ?{_YEAR}"),
        _english(rf"{_MONTH}\.? (?:the )?{_DAY}(?:, ?| ){_YEAR}"),
        _english(rf"{_MONTH}\.?,? (?:of )?{_YEAR}"),
        _english(rf"(?!\d+ may [a-z]+\b(?<! and)(?<! at)){_DAY} (?:of )?{_MONTH}{_NO_VERB}"),
        _english(rf"{_MONTH}\.? (?:the )?{_DAY}{_NO_QUANTITY}"),
        _english(rf"(?P<season>{_any(_SEASONS)}),? (?:of )?{_YEAR}"),
        _english(
            rf"(?:{_WHEN}|(?:end|start|beginning|week|weekend) of)[ -]{_MONTH}{_NO_VERB}(?!\.?,? (?:of )?\d)"
        ),
        _english(rf"(?:{_WHEN}|year|(?:end|start|beginning|half) of) {_YEAR}{_NO_QUANTITY}"),
        rf"(?:(?<=[(（])|(?<=\(\d{{4}} to )){_YEAR}(?=[)）]| to \d{{4}}\))",
        rf"(?<![\d.]){_YEAR} ?年{_ZH_IN_YEAR}",
        rf"(?<![\d.])(?P<month>{_ZH_NUMBER}) ?月份?{_ZH_DAY}",
    )
)
# Every relative phrase holds one of these, and most messages hold none.
_CUE = re.compile("day|night|morrow|last |this |next | ago| back| from now|[天日晚早周月年]|星期|礼拜")
_BRACKET = re.compile(r"\s?[(（][^()（）]{0,24}?\d{4}")
_LOWER_CASE = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


@cache
def _compiled(*, absolute: bool, chinese: bool) -> list[tuple[re.Pattern[str], _Reader]]:
    rules = _RELATIVE + _ABSOLUTE if absolute else _RELATIVE
    return [(re.compile(pattern), read) for pattern, read in rules if chinese or not has_cjk(pattern)]


def _find(text: str, today: date, *, absolute: bool) -> Iterator[tuple[re.Match[str], _Span]]:
    """The dates in order; of two that overlap, the earlier and then the longer."""
    # Unlike str.lower, this never moves a position.
    lowered = text.translate(_LOWER_CASE)
    if not absolute and not _CUE.search(lowered):
        return
    rules = _compiled(absolute=absolute, chinese=has_cjk(text))
    matches = [(found, read) for pattern, read in rules for found in pattern.finditer(lowered)]
    reached = 0
    for found, read in sorted(matches, key=lambda pair: (pair[0].start(), -pair[0].end())):
        if found.start() < reached:
            continue
        reached = found.end()
        if _BRACKET.match(text, reached):
            continue
        try:
            span = read(found, today)
        except (ValueError, KeyError, OverflowError):
            continue  # It has a date's shape but is none, like 31 February.
        yield found, span


def _label(day: date, precision: str, *, chinese: bool) -> str:
    parts = {"year": 1, "month": 2, "day": 3}[precision]
    if chinese:
        return "".join([f"{day.year}年", f"{day.month}月", f"{day.day}日"][:parts])
    return " ".join([str(day.day), _MONTH_NAMES[day.month - 1], str(day.year)][-parts:])


def _bracket(span: _Span, *, chinese: bool) -> str:
    ends = (span.start, span.end - timedelta(1))
    labels = dict.fromkeys(_label(day, span.precision, chinese=chinese) for day in ends)
    return f"（{'至'.join(labels)}）" if chinese else f" ({' to '.join(labels)})"


def resolve(text: str, said_at: datetime) -> str:
    """Add the absolute date in brackets after each relative one that has none yet."""
    if is_undated(said_at):
        return text
    pieces, position = [], 0
    for found, span in _find(text, said_at.date(), absolute=False):
        pieces += [text[position : found.end()], _bracket(span, chinese=has_cjk(found[0]))]
        position = found.end()
    return "".join(pieces) + text[position:]


def periods_in(text: str, now: datetime) -> list[Period]:
    """Each period named, in order. A relative date that has a bracket means what the bracket says."""
    periods = (
        Period(*(datetime.combine(day, time(), now.tzinfo) for day in (span.start, span.end)))
        for _, span in _find(text, now.date(), absolute=True)
    )
    return list(dict.fromkeys(periods))


def without_periods(text: str, now: datetime) -> str:
    return blank(text, [found.span() for found, _ in _find(text, now.date(), absolute=True)])


def period_labels(period: Period) -> list[str]:
    """How a bracket names the period's months, in both languages. A long period goes by its years."""
    first, last = period.start.date(), (period.end - timedelta(1)).date()
    precision = "year" if (last - first).days > 100 else "month"
    days = (first, first + (last - first) / 2, last)
    return list(dict.fromkeys(_label(day, precision, chinese=each) for day in days for each in (False, True)))
