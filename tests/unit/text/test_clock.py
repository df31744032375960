from datetime import UTC, datetime

import pytest

from memline import InvalidInputError
from memline.text.clock import parse_time


@pytest.mark.parametrize("written", ["2026-03-01", " 2026-03-01 01:00+01:00", "1772323200", 1772323200000])
def test_every_way_to_write_a_time_gives_the_same_one(written):
    assert parse_time(written) == datetime(2026, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize("written", ["2026", "202603", "20260301"])
def test_a_date_without_dashes_is_not_taken_for_a_day_in_1970(written):
    with pytest.raises(InvalidInputError, match="like 2026-03-01"):
        parse_time(written)
