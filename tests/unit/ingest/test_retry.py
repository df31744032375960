"""The retry policy, with no store and no stage."""

from datetime import UTC, datetime, timedelta

import pytest

from memline.config.settings import load_settings
from memline.errors import ConfigError, PermanentError, SuspectError, TransientError, UnavailableError
from memline.ingest import retry

NOW = datetime(2026, 7, 1, tzinfo=UTC)


def decide(error, attempts=1, **evidence):
    return retry.decide(error, attempts, NOW, load_settings(), **evidence)


def test_the_wait_doubles_until_the_attempts_are_used_up():
    waits = [retry.Later("odd", NOW + timedelta(seconds=seconds)) for seconds in (1, 2, 4, 8)]

    assert [decide(TransientError("odd"), n) for n in range(1, 6)] == [*waits, retry.GivenUp("odd")]


def test_a_permanent_error_fails_at_once():
    assert decide(PermanentError("no")) == retry.GivenUp("no")


@pytest.mark.parametrize("kind", [UnavailableError, ConfigError, SuspectError])
def test_an_outage_never_fails_an_event(kind):
    assert decide(kind("away"), attempts=99) == retry.Outage("away")


def test_a_server_error_is_the_events_own_while_other_calls_succeed():
    error = SuspectError("away", symptom="HTTP 500")

    assert decide(error, 5, others_succeed=True) == retry.GivenUp(
        "HTTP 500 for this event, while other calls succeed"
    )


def test_a_rate_limit_is_an_outage_even_while_other_calls_succeed():
    assert decide(UnavailableError("slow", retry_after=7), others_succeed=True) == retry.Outage("slow", 7)


def test_failing_an_event_takes_more_evidence_than_delaying_it():
    assert [retry.controls_needed(SuspectError(""), n, load_settings()) for n in (1, 4, 5)] == [1, 1, 3]


def test_a_pause_doubles_up_to_a_minute():
    pause, now, lengths = None, NOW, []
    for _ in range(8):
        pause = retry.pause_after(retry.Outage("away"), "extract", pause, now, load_settings())
        lengths.append((pause.until - now).seconds)
        now = pause.until

    assert lengths == [1, 2, 4, 8, 16, 32, 60, 60]
