"""Jobs run when they are due, once, and whatever becomes of the others."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from memline.domain.usage import Usage
from memline.domain.work import Work
from memline.lifecycle import jobs, rounds
from memline.lifecycle.jobs import Job
from memline.store.queue import ledger
from memline.store.spend import StoreMeter
from memline.store.tables.ledger import events
from memline.store.tables.spend import usage
from tests.support.chats import chat, ingest
from tests.support.inside import statements_of, store_of
from tests.support.lifecycle import MOMENT, counts, job_states
from tests.support.servers import sqlite_only

EVERY_JOB = [job.name for job in jobs.JOBS]


@pytest.fixture
def first_job(monkeypatch):
    """Puts a daily job ahead of the others."""

    def add(run):
        monkeypatch.setattr(rounds, "JOBS", [Job("extra", run, lambda _: 24, asks_backend=True), *jobs.JOBS])

    return add


def due(memline):
    return list(memline.maintain_due(paid=True).jobs)


def test_each_job_waits_its_interval_and_one_run_makes_up_for_those_missed(memline, clock):
    assert due(memline) == EVERY_JOB
    clock.now += timedelta(hours=1) - MOMENT
    assert due(memline) == []
    clock.now += MOMENT
    assert due(memline) == ["expire", "retention"]

    clock.advance(days=40)
    assert [due(memline), due(memline)] == [EVERY_JOB, []]
    assert {state.last_success_at for state in job_states(memline).values()} == {clock.now}


@sqlite_only
def test_with_nothing_due_it_makes_one_query(memline):
    memline.maintain()
    statements = statements_of(memline)

    assert due(memline) == []
    assert [statement.split()[0] for statement in statements] == ["SELECT"]


@sqlite_only
def test_neither_a_given_time_nor_a_dry_run_nor_a_wrong_clock_holds_jobs_back(memline, clock):
    memline.maintain("2040-01-01")
    memline.maintain(dry_run=True)
    assert due(memline) == EVERY_JOB

    clock.advance(days=-400)
    assert due(memline) == EVERY_JOB


def test_a_failing_job_is_recorded_without_its_text_and_stops_no_other(memline, clock, first_job):
    memline.remember("We ship on Tuesdays.", type="decision", at="2020-01-01")
    first_job(lambda turn: int("a private remark"))

    report = memline.maintain_due(paid=True)

    assert report.jobs["downgrade"].counts == {"downgraded": 1}
    state = job_states(memline)["extra"]
    assert (state.last_success_at, state.last_error_at, state.failures) == (None, clock.now, 1)
    assert report.errors == {"extra": state.last_error}
    assert "ValueError" in state.last_error
    assert "private" not in state.last_error
    for wait in (timedelta(minutes=5), timedelta(minutes=10)):
        clock.now += wait - MOMENT
        assert due(memline) == []
        clock.now += MOMENT
        assert due(memline) == ["extra"]


def test_many_beats_run_each_job_once(memline, clock, open_memline):
    memory = memline.remember("We ship on Tuesdays.", type="decision", at="2020-01-01")
    clients, together = [open_memline(clock=clock) for _ in range(4)], threading.Barrier(4)

    def tick(client):
        together.wait()
        return due(client)

    with ThreadPoolExecutor(4) as pool:
        ran = [name for names in pool.map(tick, clients) for name in names]

    assert sorted(ran) == sorted(EVERY_JOB)
    assert [change.action for change in memline.history(memory.id)] == ["added", "downgraded"]


def test_a_job_is_taken_over_only_after_its_lease_and_its_holder_then_stops(memline, clock, first_job):
    seen = []

    def frozen(turn):
        if not seen:
            seen.append(memline.maintain().jobs["extra"].skipped)
            clock.advance(seconds=119)
            seen.append(due(memline))
            clock.advance(seconds=1)
            seen.append(due(memline))
            turn.keep_lease()
            seen.append("went on")

    first_job(frozen)

    assert memline.maintain_due(paid=True).jobs["extra"].skipped
    assert seen == ["another process is running it", [], ["extra"]]


@sqlite_only
def test_an_interrupted_job_is_free_to_run_again(memline, first_job):
    def interrupted(turn):
        raise KeyboardInterrupt

    first_job(interrupted)
    with pytest.raises(KeyboardInterrupt):
        memline.maintain()

    first_job(lambda turn: None)
    assert "extra" in due(memline)


def test_an_old_event_leaves_the_ledger_and_publishing_it_again_is_still_free(memline, claude, clock):
    ingest(memline, chat("I keep three beehives."))
    assert counts(memline.maintain("2040-01-01"), "housekeeping") == {}
    clock.now += timedelta(days=30) - MOMENT
    assert counts(memline.maintain(), "housekeeping") == {}

    clock.now += MOMENT
    assert counts(memline.maintain(dry_run=True), "housekeeping") == {"events": 1}
    assert counts(memline.maintain(), "housekeeping") == {"events": 1}
    assert memline.events() == []
    [receipt] = ingest(memline, chat("I keep three beehives."))
    assert (receipt.new_messages, len(claude.requests_for("extract"))) == (0, 1)
    assert len(memline.memories()[0].sources) == 1


def test_an_events_parts_stay_together_and_a_failed_event_stays(memline, clock):
    database = store_of(memline)
    with database.write() as connection:
        ledger.add(connection, [None, None], user="u", now=clock.now)
        kept = ledger.add(connection, [None, Work(again=True)], user="u", now=clock.now)
        kept += ledger.add(connection, [None, None], user="u", now=clock.now)
        late = events.update().filter_by(id=kept[-1]).values(finished_at=clock.now + timedelta(days=20))
        connection.execute(late)
        ledger.add_refused(connection, "u", None, "it is not an event", clock.now)
    clock.advance(days=40)

    assert counts(memline.maintain(), "housekeeping") == {"events": 1}
    with database.read() as connection:
        assert sorted(connection.scalars(select(events.c.id))) == [*kept, kept[-1] + 1]


def test_only_the_reservation_of_a_call_that_never_ended_is_removed(memline, clock):
    database = store_of(memline)
    meter = StoreMeter(database, clock, None)
    meter.reserve(1)
    used = Usage(model="m", purpose="extract", input_tokens=1, output_tokens=1, cost=2, seconds=1)
    meter.settle(meter.reserve(5), used)
    with database.write() as connection:
        connection.execute(usage.insert(), {"at": clock.now, "cost": 3, "purpose": "batch"})
    clock.advance(days=2)
    meter.reserve(4)

    assert counts(memline.maintain("2040-01-01"), "housekeeping") == {"reservations": 1}
    with database.read() as connection:
        assert sorted(connection.scalars(select(usage.c.cost))) == [2, 3, 4]
