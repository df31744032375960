"""An accepted conversation ends up done or visibly failed."""

import subprocess
import sys
from datetime import timedelta

import pytest

from memline import InvalidInputError, MemlineError, NotFoundError
from memline.domain.usage import Usage
from memline.domain.work import Stage
from memline.errors import UnavailableError
from memline.ingest import drain
from memline.ingest.runner import Runner
from memline.store.queue import ledger
from memline.store.spend import StoreMeter
from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.inside import embedder_of, finish_claimed, runner_of, runtime_of, step, store_of, writing
from tests.support.servers import sqlite_only

FACT = "We deploy on Tuesdays."


def drain_for(memline, clock, *, rounds, **interval):
    for _ in range(rounds):
        memline.drain()
        clock.advance(**interval)


def claim_and_vanish(memline, stage=Stage.EXTRACT, holder="elsewhere:1:0"):
    runtime = runtime_of(memline)
    with runtime.database.write() as connection:
        until = runtime.once(Runner).leases.deadline()
        return ledger.claim(connection, stage, now=runtime.clock(), until=until, holder=holder, limit=1)[0]


def test_one_item_that_breaks_the_embedder_fails_visibly_and_alone(memline, open_memline, clock, monkeypatch):
    memline = open_memline(clock=clock, keep_history=False)
    embedder = embedder_of(memline)
    embed, tries = embedder.embed, []

    def choke(texts):
        if any("poison" in text for text in texts):
            tries.append(len(texts))
            raise RuntimeError(f"cannot embed {texts}")
        return embed(texts)

    monkeypatch.setattr(embedder, "embed", choke)
    for text in (FACT, "This one is poison to it.", "Our database is PostgreSQL."):
        memline.publish(chat(text, id=text[:4]))
        step(memline, Stage.EXTRACT)

    memline.drain()
    assert memline.status().events == {"pending": 1, "done": 2, "failed": 0}
    drain_for(memline, clock, rounds=6, minutes=1)

    [failure] = memline.status().failures
    assert tries == [3] + [1] * memline.settings.max_attempts
    assert (failure.conversation_id, failure.stage) == ("This", "embed")
    assert "RuntimeError" in failure.error
    assert "poison" not in failure.error


def test_nothing_to_remember_is_done_without_a_retry(memline, open_memline, claude, clock):
    memline = open_memline(clock=clock, keep_history=False)
    claude.extract = lambda turns: []
    claude.handoff = lambda turns: None
    memline.publish(chat("What is two and two?"))

    drain_for(memline, clock, rounds=3, hours=1)

    assert memline.status().events == {"pending": 0, "done": 1, "failed": 0}
    assert len(claude.requests) == 1
    assert "two and two" not in everything_stored(memline)


@pytest.mark.parametrize("fault", ["max_tokens", "refusal", "garbage", "schema_enforcement_failed"])
def test_a_bad_answer_fails_visibly_and_publishing_again_requeues_it(memline, claude, clock, fault):
    claude.fault = lambda body: fault
    memline.publish(chat(FACT))

    drain_for(memline, clock, rounds=6, minutes=1)

    assert memline.status().events == {"pending": 0, "done": 0, "failed": 1}
    assert memline.status().failures[0].error
    claude.fault = lambda body: None
    [receipt] = ingest(memline, chat(FACT))
    assert (receipt.requeued, contents(memline.memories())) == (True, [FACT])


@sqlite_only
def test_a_day_of_rejected_requests_turns_health_bad_and_drops_nothing(memline, claude, clock):
    claude.fault = lambda body: 401
    for number in range(3):
        memline.publish(chat(f"Service {number} has its own queue.", id=str(number)))

    drain_for(memline, clock, rounds=24, hours=1)

    report = memline.status()
    assert (report.healthy, report.events) == (False, {"pending": 3, "done": 0, "failed": 0})
    assert "ANTHROPIC_API_KEY" in report.problems[0]
    claude.fault = lambda body: None
    memline.drain()
    assert (memline.status().healthy, len(memline.memories())) == (True, 3)


def test_a_rate_limit_holds_back_every_request_for_as_long_as_it_asks(memline, claude, clock):
    claude.fail_next(429)
    ingest(memline, chat(FACT))

    ingest(memline, chat("Our database is PostgreSQL.", id="c2"))
    assert len(claude.requests) == 1

    clock.advance(seconds=2)
    memline.drain()
    assert len(memline.memories()) == 2


def test_the_daily_spend_limit_pauses_work_until_it_is_raised(database, claude, clock, open_memline):
    memline = open_memline(clock=clock, daily_spend_limit=0.0)
    ingest(memline, chat(FACT))
    assert (claude.requests, "spend limit" in memline.status().problems[0]) == ([], True)

    richer = open_memline(clock=clock, daily_spend_limit=1)
    clock.advance(minutes=2)
    richer.drain()

    spend = richer.status().spend_today
    assert (spend.calls, spend.input_tokens > 0, spend.cost > 0) == (1, True, True)


def call_costing(dollars):
    return Usage(model="m", purpose="extract", input_tokens=1, output_tokens=1, cost=dollars, seconds=1)


@pytest.mark.parametrize("minutes_behind", [0, 10])
def test_the_daily_limit_counts_calls_from_a_machine_whose_clock_is_behind(memline, clock, minutes_behind):
    clock.now = clock.now.replace(hour=12)
    one = StoreMeter(store_of(memline), clock, daily_limit=10)
    other = StoreMeter(store_of(memline), lambda: clock() - timedelta(minutes=minutes_behind), daily_limit=10)
    one.settle(one.reserve(1), call_costing(1))
    one.settle(one.reserve(1), None)
    other.reserve(8)
    with pytest.raises(UnavailableError, match="daily spend limit"):
        one.reserve(2)


def test_processes_keep_one_daily_limit_over_old_and_recent_calls(memline, clock):
    clock.now = clock.now.replace(hour=12)
    one, other = (StoreMeter(store_of(memline), clock, daily_limit=10) for _ in range(2))
    slow_call = one.reserve(6)
    clock.advance(minutes=10)
    one.settle(one.reserve(1), call_costing(1))
    other.reserve(2)
    with pytest.raises(UnavailableError, match="daily spend limit"):
        one.reserve(2)

    other.settle(slow_call, None)
    one.reserve(7)
    with pytest.raises(UnavailableError, match="daily spend limit"):
        other.reserve(1)

    clock.advance(hours=12)
    one.reserve(10)


def test_another_worker_finishes_an_event_after_the_lease_and_the_first_is_ignored(memline, clock):
    memline.publish(chat(FACT))
    stale = claim_and_vanish(memline)
    assert step(memline, Stage.EXTRACT) == []

    clock.advance(seconds=memline.settings.lease_seconds)
    memline.drain()

    with writing(memline) as connection:
        assert not ledger.advance(connection, stale, clock())
    assert (contents(memline.memories()), memline.status().events["done"]) == ([FACT], 1)


def test_a_write_whose_lease_was_lost_is_rolled_back(memline, clock):
    memline.publish(chat(FACT))
    runner = runner_of(memline)
    for stage in (Stage.EXTRACT, Stage.EMBED, Stage.DEDUPE):
        runner.step(stage, limit=1)
    stale = claim_and_vanish(memline, Stage.WRITE)
    clock.advance(seconds=memline.settings.lease_seconds)
    claim_and_vanish(memline, Stage.WRITE)

    assert finish_claimed(memline, Stage.WRITE, stale) == [None]
    assert memline.memories() == []


def test_a_killed_process_on_this_machine_is_not_waited_for(memline):
    memline.publish(chat(FACT))
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        pass
    host = runner_of(memline).leases.holder.split(":")[0]
    claim_and_vanish(memline, holder=f"{host}:{dead.pid}:0")

    memline.drain()

    assert contents(memline.memories()) == [FACT]


def test_an_event_that_kills_every_worker_fails_visibly(memline, clock):
    memline.publish(chat(FACT))
    for _ in range(memline.settings.max_attempts):
        claim_and_vanish(memline)
        clock.advance(seconds=memline.settings.lease_seconds)

    memline.drain()

    assert "died" in memline.status().failures[0].error


def test_a_call_slower_than_the_lease_keeps_its_event(database, claude, open_memline):
    claude.delay = 2.5
    memline = open_memline(lease_seconds=1.5)
    memline.publish(chat(FACT))
    rival = open_memline(lease_seconds=1.5)
    stolen = []

    def steal(turns):
        stolen.extend(step(rival, Stage.EXTRACT))
        return []

    claude.extract = steal
    memline.drain()

    assert (stolen, len(claude.requests)) == ([], 1)


def test_retry_takes_failed_events_by_id_and_owner(memline, claude):
    claude.fail_next("refusal")
    [failed] = ingest(memline, chat(FACT, user="ada"))
    [done] = ingest(memline, chat(FACT, user="bo"))

    with pytest.raises(NotFoundError):
        memline.retry([failed.event_id], user="bo")
    with pytest.raises(InvalidInputError, match="has not failed"):
        memline.retry([failed.event_id, done.event_id])
    assert (memline.retry(user="bo"), memline.retry([failed.event_id])) == (0, 1)
    memline.drain()
    assert contents(memline.memories(user="ada")) == [FACT]


def test_a_statement_remembered_during_an_outage_is_kept(memline, claude, clock):
    memline.remember(FACT)
    claude.fault = lambda body: 529

    with pytest.raises(MemlineError, match="will be finished later"):
        memline.remember("We deploy from the main branch.")

    claude.fault = lambda body: None
    clock.advance(minutes=5)
    memline.drain()
    assert len(memline.memories()) == 2


def test_draining_with_a_broker_and_no_worker_leaves_the_work(claude, redis, open_memline, monkeypatch):
    monkeypatch.setattr(drain, "WORKER_GRACE_SECONDS", 0.2)
    memline = open_memline()

    with pytest.raises(UnavailableError, match="no worker is running"):
        ingest(memline, chat(FACT))

    assert (memline.status().events["pending"], claude.requests) == (1, [])
