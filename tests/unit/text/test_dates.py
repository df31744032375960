from datetime import UTC, datetime

import pytest

from memline.text.dates import Period, periods_in, resolve

WEDNESDAY = datetime(2023, 5, 24, 15, tzinfo=UTC)
YEARS_LATER = datetime(2031, 1, 1, tzinfo=UTC)
RESOLVED = [
    ("I went to Porto last week", " (May 2023)"),
    ("Yesterday", " (23 May 2023)"),
    ("İ left the day before yesterday", " (22 May 2023)"),
    ("last Friday", " (19 May 2023)"),
    ("last Wednesday", " (17 May 2023)"),
    ("three years ago", " (2020)"),
    ("5 months ago", " (December 2022)"),
    ("a few days ago", " (May 2023)"),
    ("next month", " (June 2023)"),
    ("next week", " (May 2023 to June 2023)"),
    ("last summer", " (2022)"),
    ("last winter", " (2022 to 2023)"),
    ("last May", " (May 2022)"),
    ("我上周", "（2023年5月）"),
    ("昨天", "（2023年5月23日）"),
    ("大前天", "（2023年5月21日）"),
    ("上周五", "（2023年5月19日）"),
    ("下个月3号", "（2023年6月3日）"),
    ("去年十二月", "（2022年12月）"),
    ("二十三年前", "（2000年）"),
    ("前几天", "（2023年5月）"),
]


def period(start, end):
    return Period(*(datetime.fromisoformat(day).replace(tzinfo=UTC) for day in (start, end)))


@pytest.mark.parametrize(("phrase", "bracket"), RESOLVED)
def test_a_relative_date_gains_its_absolute_date_once(phrase, bracket):
    resolved = resolve(f"{phrase}, ok", WEDNESDAY)
    assert resolved == f"{phrase}{bracket}, ok"
    assert resolve(resolved, YEARS_LATER) == resolved


@pytest.mark.parametrize("phrase", [phrase for phrase, _ in RESOLVED])
def test_a_bracket_still_covers_the_phrase_when_read_years_later(phrase):
    [meant] = periods_in(phrase, WEDNESDAY)
    read = periods_in(resolve(phrase, WEDNESDAY), YEARS_LATER)
    assert read[0].start <= meant.start < meant.end <= read[-1].end <= datetime(2024, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "the last week of the sprint",
        "in my last year at college",
        "today's build is red now",
        "call date.today() in /logs/yesterday",
        "this may break",
        "you may 2x it on port 2022",
        "upgrade to 2023.5.1 or v2022",
        "step 3 may fail",
        "it ran in 2000 ms",
        "on 31 February 2023",
        "目前天气不错，马上周末了，看一下周报",
    ],
)
def test_what_is_no_date_is_left_alone(text):
    assert resolve(text, WEDNESDAY) == text
    assert periods_in(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("What did I do in May 2023?", "2023-05-01", "2023-06-01"),
        ("on 7 July, 2023", "2023-07-07", "2023-07-08"),
        ("on October 13, 2022?", "2022-10-13", "2022-10-14"),
        ("March 3rd", "2023-03-03", "2023-03-04"),
        ("in December", "2022-12-01", "2023-01-01"),
        ("2023-05-24", "2023-05-24", "2023-05-25"),
        ("last week", "2023-05-15", "2023-05-22"),
        ("in 2022.", "2022-01-01", "2023-01-01"),
        ("summer 2023", "2023-06-01", "2023-09-01"),
        ("我去年去了哪里", "2022-01-01", "2023-01-01"),
        ("2023年5月", "2023-05-01", "2023-06-01"),
        ("3月3号", "2023-03-03", "2023-03-04"),
    ],
)
def test_the_period_a_question_names_is_found(question, start, end):
    assert periods_in(question, WEDNESDAY) == [period(start, end)]


def test_every_period_is_listed_in_order():
    assert periods_in("yesterday, not in 2019", WEDNESDAY) == [
        period("2023-05-23", "2023-05-24"),
        period("2019-01-01", "2020-01-01"),
    ]
