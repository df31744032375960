"""A thing is said on the speaker's own day, never after it arrived, and before all else if it has no date."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from memline import InvalidInputError
from memline.store.tables.memories import memories, sources, tombstones
from tests.support.chats import chat, contents, ingest, same_start_replaces
from tests.support.inside import writing
from tests.support.servers import sqlite_only

A, B, C = (f"Our database is {name}." for name in ("PostgreSQL", "MySQL", "SQLite"))
FUTURE = "2062-03-01T10:00:00Z"
LATE_IN_UTC = "2026-06-09T23:30:00Z"


@pytest.fixture
def judging(memline, claude):
    claude.judge = same_start_replaces
    return memline


@pytest.fixture
def machine_in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def saved(tmp_path):
    def save(*events):
        file = tmp_path / "chats.json"
        file.write_text(json.dumps(events))
        return file

    return save


def time_shown_to(claude):
    lines = claude.requests[0]["messages"][0]["content"].splitlines()
    return json.loads(lines[0]).get("at")


def postdate(memline, text):
    """Leave a memory as version 0.1 stored one that was dated 2062."""
    memory_id = next(each.id for each in memline.memories(status=None) if each.content == text)
    at = datetime.fromisoformat(FUTURE)
    with writing(memline) as connection:
        connection.execute(sources.update().filter_by(wording_id=memory_id).values(said_at=at))
        connection.execute(
            memories.update().filter_by(id=memory_id).values(first_said_at=at, last_said_at=at)
        )


@sqlite_only
@pytest.mark.parametrize(
    ("at", "of_event", "configured", "shown"),
    [
        ("2026-06-10T07:30+08:00", "Europe/Paris", None, "Wed 2026-06-10 07:30"),
        (LATE_IN_UTC, "Asia/Kolkata", "America/Denver", "Wed 2026-06-10 05:00"),
        (LATE_IN_UTC, "-03:30", None, "Tue 2026-06-09 20:00"),
        (LATE_IN_UTC, None, "America/Denver", "Tue 2026-06-09 17:30"),
        ("2026-01-09T23:30:00Z", None, "America/Denver", "Fri 2026-01-09 16:30"),
        (LATE_IN_UTC, None, None, "Tue 2026-06-09 23:30"),
        ("2026-06-10", "America/Denver", None, "Wed 2026-06-10 00:00"),
        ("2062-01-01T00:00+13:00", None, None, "Thu 2026-07-02 01:00"),
        (None, "Pacific/Auckland", None, "Thu 2026-07-02 00:00"),
    ],
)
@pytest.mark.usefixtures("database", "machine_in_tokyo")
def test_claude_is_given_the_speakers_time(open_memline, claude, clock, at, of_event, configured, shown):
    ingest(open_memline(clock=clock, timezone=configured), chat(A, at=at, timezone=of_event))
    assert time_shown_to(claude) == shown


@sqlite_only
@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({}, "Wed 2026-06-10 08:30"),
        ({"timezone": "Europe/Paris"}, "Wed 2026-06-10 01:30"),
        ({"user": "ana"}, "Tue 2026-06-09 23:30"),
    ],
)
@pytest.mark.usefixtures("machine_in_tokyo")
def test_only_a_persons_own_files_are_in_the_machines_zone(memline, claude, saved, fields, shown):
    memline.backfill(saved(chat(A, at=LATE_IN_UTC, **fields)))
    assert time_shown_to(claude) == shown


def test_the_keyless_back_end_counts_from_the_speakers_day(keyless):
    ingest(keyless, chat("I adopted a beagle yesterday.", at="2026-03-31T21:00-07:00"))
    assert contents(keyless.memories()) == ["I adopted a beagle yesterday (30 March 2026)."]


@sqlite_only
@pytest.mark.parametrize("zone", ["Mars/Olympus", "Asia", "../Asia/Tokyo", "+25:00"])
def test_an_unknown_zone_is_refused_by_name(memline, zone):
    with pytest.raises(InvalidInputError, match=r"timezone: .* is not a time zone"):
        memline.publish(chat(A, timezone=zone))


@sqlite_only
@pytest.mark.usefixtures("database")
def test_a_prompt_shows_the_day_in_the_configured_zone(open_memline, claude, clock):
    memline = open_memline(clock=clock, timezone="Asia/Shanghai")
    ingest(memline, chat(A, at=LATE_IN_UTC))
    assert "2026-06-10" in memline.context("Which database is ours?", timeout=60).system


@sqlite_only
@pytest.mark.parametrize("field", ["completed_at", "created_at"])
def test_a_chat_without_an_id_is_the_same_chat_in_any_offset(memline, saved, field):
    for at in (LATE_IN_UTC, "2026-06-10T07:30+08:00"):
        summary = memline.backfill(saved({field: at, "messages": [{"role": "user", "content": A}]}))
    assert summary.new_messages == 0


@sqlite_only
@pytest.mark.parametrize("door", ["publish", "backfill", "remember"])
def test_a_statement_from_the_future_yields_to_the_next_correction(judging, clock, saved, door):
    {
        "publish": lambda: ingest(judging, chat(A, at=FUTURE)),
        "backfill": lambda: judging.backfill(saved(chat(A, at=FUTURE))),
        "remember": lambda: judging.remember(A, at=FUTURE),
    }[door]()
    clock.advance(minutes=1)
    ingest(judging, chat(B, id="c2", at=None))
    assert contents(judging.memories()) == [B]


@sqlite_only
@pytest.mark.parametrize("second", ["2062-03-01T10:05:00Z", "2026-03-01T10:05:00Z"])
def test_order_within_a_conversation_survives_a_wrong_year(judging, second):
    event = chat(A, B, at=None)
    event["messages"][0]["at"], event["messages"][2]["at"] = FUTURE, second
    ingest(judging, event)
    assert contents(judging.memories()) == [B]


@sqlite_only
@pytest.mark.parametrize("again", [False, True])
def test_importing_a_future_chat_once_more_does_not_undo_its_correction(judging, clock, saved, again):
    file = saved(chat(A, at=FUTURE))
    judging.backfill(file)
    clock.advance(days=1)
    judging.remember(B)
    clock.advance(days=1)
    judging.backfill(file, again=again)
    assert contents(judging.memories()) == [B]


def test_a_stored_statement_from_the_future_can_be_corrected(judging, clock):
    ingest(judging, chat(A, at=None))
    postdate(judging, A)
    arrived = clock.now
    clock.advance(days=1)
    judging.remember(B)
    standing = {each.content: (each.status, each.said_at) for each in judging.memories(status=None)}
    assert standing == {A: ("superseded", arrived), B: ("active", clock.now)}


@sqlite_only
def test_restoring_the_rival_of_a_stored_future_statement_dates_it_now(judging, clock):
    ingest(judging, chat(B), chat(A, id="c2", at=None))
    postdate(judging, A)
    clock.advance(days=1)
    [rival] = judging.memories(status="superseded")
    assert judging.restore(rival.id).said_at == clock.now


def test_a_stored_future_statement_that_was_forgotten_can_be_said_anew(memline, clock):
    ingest(memline, chat(A, at=None))
    memline.forget(memline.memories()[0].id)
    with writing(memline) as connection:
        connection.execute(tombstones.update().values(said_at=datetime.fromisoformat(FUTURE)))
    clock.advance(days=1)
    ingest(memline, chat(A, id="c2", at=None))
    assert contents(memline.memories()) == [A]


@sqlite_only
def test_a_slow_clock_does_not_move_stored_dates(memline, clock):
    ingest(memline, chat(A))
    clock.advance(days=-3000)
    pinned = memline.pin(memline.memories()[0].id)
    assert pinned.said_at == datetime(2026, 3, 1, 10, tzinfo=UTC)


@sqlite_only
@pytest.mark.parametrize("order", [1, -1])
def test_an_undated_import_never_overrules_a_dated_statement(judging, saved, order):
    for event in [chat(A, at="2019-01-01"), chat(B, id="c2", at=None)][::order]:
        judging.backfill(saved(event))
    assert contents(judging.memories()) == [A]


@sqlite_only
def test_undated_chats_count_in_the_order_of_their_import(judging, saved):
    judging.backfill(saved(chat("My bicycle is green.", C, at=None), chat(B, id="c2", at=None)))
    assert C in contents(judging.memories(status="superseded"))


@sqlite_only
def test_an_undated_live_conversation_is_said_now(judging, clock):
    ingest(judging, chat(A, at=clock.now - timedelta(hours=1)), chat(B, id="c2", at=None))
    assert contents(judging.memories()) == [B]


@sqlite_only
def test_claude_is_given_no_time_for_an_undated_import(memline, claude, saved):
    memline.backfill(saved(chat(A, at=None)))
    assert time_shown_to(claude) is None


def test_no_date_is_made_up_for_an_undated_import(keyless, saved):
    keyless.backfill(saved(chat("I adopted a beagle yesterday.", at=None)))
    assert "beagle yesterday. (undated)" in keyless.context("What did I adopt? A beagle?", timeout=60).system
