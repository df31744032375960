from datetime import UTC, datetime, timedelta

from memline.monitoring import trends
from memline.server.page import charts

NOW = datetime(2026, 7, 1, 12, 30, tzinfo=UTC)
DAY = timedelta(days=1)


def test_steps_are_whole_and_the_last_holds_now():
    assert trends.edges_until(NOW, DAY, 2) == [datetime(2026, 6, 30, tzinfo=UTC) + n * DAY for n in range(3)]
    assert trends.edges_until(NOW, 7 * DAY, 1)[0] == datetime(2026, 6, 29, tzinfo=UTC)


def test_an_event_is_in_the_backlog_of_every_step_that_it_waits_through():
    since_long_before, brief = (NOW - 9 * DAY, NOW - 2 * DAY), (NOW - 3 * DAY, NOW - 3 * DAY)
    waits = [since_long_before, brief, (NOW, None)]
    assert trends.peaks(waits, trends.edges_until(NOW, DAY, 5)) == [1, 2, 1, 0, 1]


def test_bars_stack_to_a_round_scale_and_a_small_one_stays_visible():
    chart = charts.stacked("", "", ["a", "b"], {"one": [200, 1], "two": [100, 0]})
    assert chart.scale == ["400", "200", "0"]
    assert [[(piece.top, piece.height) for piece in pieces] for _, pieces in chart.bars] == [
        [(50, 50), (25, 25)],
        [(99, 1), (99, 0)],
    ]


def test_a_fraction_of_a_cent_is_not_written_as_nothing():
    assert [charts.dollars(each) for each in (0, 0.00042, 1234.5)] == ["$0.00", "$0.00042", "$1,234.50"]
