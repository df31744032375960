"""A bad passage, row, clock or disk harms nothing else, and shows."""

import json
import os
import resource
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import text

from memline.cli.output import print_json
from memline.domain.work import Stage
from memline.store.operations import heartbeats, jobs
from memline.store.queue import ledger
from memline.store.tables.ledger import events
from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.inside import store_of, writing
from tests.support.servers import sqlite_only

FACT = "We deploy on Tuesdays."
POISON = "This one is poison to it."


def drain_for(memline, clock, minutes):
    for _ in range(minutes):
        memline.drain()
        clock.advance(minutes=1)


def choke(claude, fault):
    claude.fault = lambda body: fault if "poison" in json.dumps(body) else None


@sqlite_only
@pytest.mark.parametrize("fault", [500, 504, "disconnect"])
def test_a_passage_that_the_service_chokes_on_fails(memline, claude, clock, fault):
    choke(claude, fault)
    memline.publish(chat(POISON))

    drain_for(memline, clock, 5)

    assert "while other calls succeed" in memline.status().failures[0].error


@pytest.mark.parametrize("fault", [500, "hang"])
def test_a_passage_that_the_service_chokes_on_delays_nobody(claude, clock, open_memline, fault):
    memline = open_memline(clock=clock, claude_timeout_seconds=2)
    choke(claude, fault)
    ingest(memline, chat(POISON, user="ada"))

    ingest(memline, chat(FACT, user="bo"))

    assert contents(memline.memories(user="bo")) == [FACT]


def test_an_outage_of_server_errors_uses_no_attempt(memline, claude, clock):
    claude.fault = lambda body: 500
    memline.publish(chat(FACT))

    drain_for(memline, clock, 8)

    assert [(each.state, each.attempts) for each in memline.events()] == [("pending", 0)]


def damage(memline, work):
    with writing(memline) as connection:
        connection.execute(events.update().where(events.c.id == 1).values(work=work))


@pytest.mark.parametrize("work", ['{"passage": {"tur', '{"drafts": 7}', None])
def test_a_row_that_cannot_be_decoded_fails_alone(memline, work):
    memline.publish(chat(POISON, id="bad"))
    damage(memline, work)

    ingest(memline, chat(FACT))

    assert memline.status().events == {"pending": 0, "done": 1, "failed": 1}


@sqlite_only
def test_a_row_that_is_not_utf8_fails_alone(memline):
    memline.publish(chat(POISON, id="bad"))
    damage(memline, text("CAST(x'7bff' AS TEXT)"))

    ingest(memline, chat(FACT))

    assert memline.status().events == {"pending": 0, "done": 1, "failed": 1}


@sqlite_only
@pytest.mark.parametrize("work", ['{"passage": {"tur', text("CAST(x'7bff' AS TEXT)")], ids=["cut", "bytes"])
def test_a_conversation_goes_on_when_its_waiting_row_is_damaged(memline, work):
    memline.publish(chat(POISON), going_on=True)
    damage(memline, work)

    ingest(memline, chat(POISON, FACT))

    assert memline.status().events == {"pending": 0, "done": 1, "failed": 1}


def test_forgetting_erases_a_row_that_cannot_be_searched(memline):
    memline.publish(chat(POISON, id="bad"))
    damage(memline, '{"passage": "' + FACT)
    ingest(memline, chat(FACT))

    memline.forget(memline.memories()[0].id)

    assert "Tuesdays" not in everything_stored(memline)


@contextmanager
def ahead(clock, **by):
    clock.now += timedelta(**by)
    yield
    clock.now -= timedelta(**by)


@pytest.mark.parametrize("days", [365, 0.002])
def test_an_event_from_a_clock_that_was_ahead_is_unhealthy_until_it_is_drained(memline, clock, days):
    with ahead(clock, days=days):
        memline.publish(chat(FACT))
    before = memline.status().healthy

    memline.drain()

    assert (before, memline.status().healthy, contents(memline.memories())) == (False, True, [FACT])


def test_a_pause_from_a_clock_that_was_ahead_ends(memline, claude, clock):
    claude.fail_next(529)
    with ahead(clock, days=365):
        ingest(memline, chat(FACT))

    memline.drain()

    assert contents(memline.memories()) == [FACT]


def test_leases_and_heartbeats_from_a_clock_that_was_ahead_end(memline, clock):
    memline.publish(chat(FACT))
    database, until = store_of(memline), clock() + timedelta(hours=1)
    gone = heartbeats.Process(id="w", role="worker", host="h", queues=[], backend="local", expires_at=until)
    with database.write() as connection:
        ledger.claim(connection, Stage.EXTRACT, now=clock(), until=until, holder="elsewhere:1:0", limit=1)
        jobs.lock(connection, "expire")
        jobs.take(connection, "expire", "lease", until)
        heartbeats.put(connection, gone)

    memline.drain()

    with database.read() as connection:
        held = jobs.states(connection)["expire"].running(clock()), heartbeats.running(connection, clock())
    assert (held, memline.status().events["done"]) == ((False, []), 1)


@contextmanager
def no_room():
    """No file of this process can be written to, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@sqlite_only
@pytest.mark.parametrize("reopened", [False, True])
def test_a_store_without_room_still_answers_and_says_what_is_wrong(memline, open_memline, clock, reopened):
    ingest(memline, chat(FACT))
    if reopened:
        memline.close()
        memline = open_memline(clock=clock)

    with no_room():
        hits, context = memline.recall("When do we deploy?"), memline.context("When do we deploy?")
        problems = memline.status().problems

    assert (contents(hits), context.skipped) == ([FACT], None)
    assert ("nothing new can be stored" in problems[0], memline.status().healthy) == (True, True)


def test_a_report_on_a_home_whose_name_is_not_utf8_is_json(tmp_path, open_memline, capsysbinary):
    report = open_memline(home=tmp_path / os.fsdecode(b"caf\xe9")).status()

    print_json(report)

    assert json.loads(capsysbinary.readouterr().out.decode())["store"] == report.store
