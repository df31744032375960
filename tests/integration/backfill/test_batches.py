"""Extraction through Message Batches."""

import pytest

from memline.errors import ConfigError
from memline.store.queue import batches
from memline.store.tables.ledger import events
from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.inside import reading, writing
from tests.support.servers import sqlite_only

FACTS = ["Our database is MySQL.", "My editor is Helix.", "I live in Porto.", "We deploy on Tuesdays."]


class Killed(BaseException):
    """Nothing catches it, so the store is left as a kill would leave it."""


@pytest.fixture
def path(history):
    return history(*(chat(fact, id=f"c{n}") for n, fact in enumerate(FACTS)))


def remembered(memline):
    return sorted(contents(memline.memories()))


def test_answers_find_their_passages_and_replace_the_reservation(memline, claude, path):
    claude.hold_batches = True
    sent = memline.backfill(path, batch=True)
    memline.retry()
    memline.drain()
    assert (sent.in_batches, memline.collect_batches().in_batches) == (4, 4)
    assert next(iter(claude.batches)) in everything_stored(memline)

    claude.hold_batches = False
    ended = memline.collect_batches()

    assert ended.events == {"pending": 0, "done": 4, "failed": 0}
    assert {m.sources[0].conversation_id: m.content for m in memline.memories()} == {
        f"c{n}": fact for n, fact in enumerate(FACTS)
    }
    assert (len(claude.batches), claude.requests_for("extract")) == (1, [])
    assert memline.status().spend.calls == 4 + len(claude.requests_for("judge"))
    assert 0 < memline.status().spend.cost < sent.cost


@sqlite_only
def test_the_next_run_takes_a_batch_in_and_pays_only_for_judging(memline, claude, path):
    plans = []
    for _ in range(2):
        memline.backfill(path, batch=True, confirm=lambda plan: plans.append(plan.estimate.dollars) or True)

    assert (remembered(memline), len(claude.batches)) == (sorted(FACTS), 1)
    assert plans[1] < plans[0]


@pytest.mark.parametrize(
    ("fault", "batches_sent", "live_calls"),
    [("expired", 2, 0), ("missing", 2, 0), (529, 2, 0), ("garbage", 2, 0), ("max_tokens", 1, 1)],
)
def test_a_bad_result_is_tried_again_alone(fault, batches_sent, live_calls, claude, open_memline, path):
    memline = open_memline(batch_poll_seconds=0.01)
    claude.fault = lambda body: fault if not claude.batches and "Porto" in str(body) else None

    memline.backfill(path, batch=True, wait=True)

    assert remembered(memline) == sorted(FACTS)
    assert [len(batch["requests"]) for batch in claude.requests if "requests" in batch] == [4, 1][
        :batches_sent
    ]
    assert len(claude.requests_for("extract")) == live_calls


@pytest.mark.parametrize(("fault", "batches_sent"), [("refusal", 1), ("expired", 3), (500, 3)])
def test_a_passage_that_never_works_fails_visibly(fault, batches_sent, claude, open_memline, path):
    claude.fault = lambda body: fault if "Porto" in str(body) else None

    summary = open_memline(batch_poll_seconds=0.01, max_attempts=3).backfill(path, batch=True, wait=True)

    assert (summary.events, len(claude.batches)) == ({"pending": 0, "done": 3, "failed": 1}, batches_sent)
    assert [failure.conversation_id for failure in summary.failures] == ["c2"]


@pytest.mark.parametrize(("fault", "may_be_billed"), [(529, False), (401, False), ("disconnect", True)])
def test_a_failed_submission_is_reported_and_sent_later(fault, may_be_billed, memline, claude, path):
    claude.fail_next(fault)

    summary = memline.backfill(path, batch=True)

    assert (len(summary.troubles), summary.in_batches, summary.cost > 0) == (1, 4, may_be_billed)
    memline.collect_batches()
    assert memline.collect_batches().events["done"] == 4


@pytest.mark.parametrize(
    "step", ["memline.backends.claude.batches.Batches.submit", "memline.store.queue.batches.confirm"]
)
def test_dying_before_or_after_the_submission_loses_nothing(step, memline, clock, path, monkeypatch):
    def die(*_):
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(step, die)
        with pytest.raises(Killed):
            memline.backfill(path, batch=True)
    clock.advance(minutes=5)
    memline.collect_batches()
    memline.collect_batches()

    assert remembered(memline) == sorted(FACTS)
    with reading(memline) as connection:
        assert batches.out(connection) == []


def test_a_cap_limits_what_is_sent_and_the_next_run_goes_on(database, claude, open_memline, path):
    memline = open_memline(claude_max_tokens=256, batch_poll_seconds=0.01, retry_seconds=0.02)

    capped = memline.backfill(path, batch=True, wait=True, max_cost=0.00025)

    assert 0 < memline.status().spend.cost <= 0.00025
    assert 0 < capped.at_cap == capped.events["pending"] < 4
    memline.backfill(path, max_cost=1)
    assert remembered(memline) == sorted(FACTS)


def test_batches_leave_half_of_the_daily_limit_to_live_events(claude, clock, open_memline, path):
    memline = open_memline(clock=clock, daily_spend_limit=0.01)

    summary = memline.backfill(path, batch=True)
    ingest(memline, chat("I own a grey cat."))

    assert "daily spend limit" in summary.troubles[0]
    assert 0 < summary.cost <= 0.005
    assert remembered(memline) == ["I own a grey cat."]


def test_a_user_forgotten_while_their_batch_is_out_stays_forgotten(memline, path):
    memline.backfill(path, batch=True)
    memline.forget_user()

    memline.collect_batches()

    assert "Porto" not in everything_stored(memline)
    assert (memline.status().events["pending"], memline.status().spend.calls) == (0, 4)


def test_batches_need_claude(keyless, path):
    with pytest.raises(ConfigError, match="ANTHROPIC_API_KEY"):
        keyless.backfill(path, batch=True)


@pytest.mark.parametrize("submission", [None, 529], ids=["sent", "waiting"])
def test_a_damaged_row_fails_alone_in_a_batch(submission, memline, claude, path):
    claude.fail_next(submission)
    claude.hold_batches = True
    memline.backfill(path, batch=True)
    with writing(memline) as connection:
        connection.execute(events.update().where(events.c.conversation_id == "c0").values(work="{"))
    claude.hold_batches = False

    memline.collect_batches()
    memline.collect_batches()

    assert memline.status().events == {"pending": 0, "done": 3, "failed": 1}
