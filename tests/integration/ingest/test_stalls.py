"""A store that is locked or away costs an event none of its attempts."""

import sqlite3
import time
from contextlib import closing

import pytest

from memline.domain.work import Stage
from memline.errors import StoreError
from memline.ingest.runner import Runner
from memline.store.queue import ledger
from tests.support.chats import chat, contents
from tests.support.inside import runner_of, runtime_of, step
from tests.support.servers import eventually

FACT = "We deploy on Tuesdays."


def store_is_away(*_):
    raise StoreError("the store cannot be used")


def lose_the_commit(memline, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(ledger, "advance", store_is_away)
        with pytest.raises(StoreError):
            step(memline, Stage.EXTRACT)


@pytest.fixture
def one_attempt(database, claude, clock, open_memline):
    memline = open_memline(clock=clock, max_attempts=1)
    memline.publish(chat(FACT))
    return memline


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_commit_that_the_store_refused_uses_no_attempt(one_attempt, clock, monkeypatch, taken_over):
    lose_the_commit(one_attempt, monkeypatch)
    if taken_over:
        clock.advance(seconds=one_attempt.settings.lease_seconds)
        one_attempt.drain()
        assert one_attempt.status().events["failed"] == 1

    runner_of(one_attempt).leases.beat()
    clock.advance(seconds=one_attempt.settings.lease_seconds)
    one_attempt.drain()

    assert contents(one_attempt.memories()) == [FACT]


def test_an_event_whose_commit_is_always_refused_fails_visibly(one_attempt, clock, monkeypatch):
    for _ in range(21):
        lose_the_commit(one_attempt, monkeypatch)
        runner_of(one_attempt).leases.beat()
    clock.advance(seconds=one_attempt.settings.lease_seconds)

    one_attempt.drain()

    assert one_attempt.status().events["failed"] == 1


def test_a_lease_that_ran_out_behind_sqlites_write_lock_uses_no_attempt(claude, clock, open_memline):
    memline = open_memline(clock=clock, lease_seconds=0.3)
    memline.publish(chat(FACT))
    runtime = runtime_of(memline)

    def attempts():
        with runtime.database.read() as connection:
            return ledger.attempts(connection, jobs[0])

    with runtime.database.write() as connection:
        jobs = ledger.lease(
            connection, [1], now=clock(), until=clock(), holder=runtime.once(Runner).leases.holder
        )
    with closing(sqlite3.connect(runtime.database.name)) as frozen:
        frozen.execute("BEGIN IMMEDIATE")
        with runtime.once(Runner).leases.kept(jobs):
            # Once it thaws, the frozen process is the first to find the lease over.
            frozen.execute("UPDATE events SET lease = 'taken over', attempts = attempts + 1")
            time.sleep(1)
            frozen.commit()

            eventually(lambda: attempts() == 1, seconds=30)
