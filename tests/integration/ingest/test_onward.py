"""A lone event keeps its lease from stage to stage, and gives up nothing for it."""

from datetime import timedelta

from memline.domain.work import Stage
from memline.store.queue import ledger, progress
from tests.support.chats import chat, contents, ingest
from tests.support.inside import embedder_of, reading, runner_of, step, writing

FACT = "We deploy on Tuesdays."


def during_embedding(memline, monkeypatch, action):
    embed = embedder_of(memline).embed
    monkeypatch.setattr(embedder_of(memline), "embed", lambda texts: (action(), embed(texts))[1])


def test_each_stage_is_committed_and_its_attempt_counted_before_the_next(memline, clock, monkeypatch):
    receipt, seen = memline.publish(chat(FACT)), []

    def look():
        event = memline.event(receipt.event_id)
        with reading(memline) as connection:
            seen.append((event.stage, event.attempts, progress.backlog(connection, clock())["embed"].leased))

    during_embedding(memline, monkeypatch, look)

    assert step(memline, Stage.EXTRACT, onward=list(Stage)) == [None]
    assert (seen, contents(memline.memories())) == ([("embed", 1, 1)], [FACT])


def test_a_lease_that_is_lost_on_the_way_stops_the_rest(memline, claude, monkeypatch):
    receipt, runner = memline.publish(chat(FACT)), runner_of(memline)
    with monkeypatch.context() as patch:
        during_embedding(memline, patch, runner.leases.give_back)
        runner.step(Stage.EXTRACT, limit=1, onward=list(Stage))
    assert (memline.event(receipt.event_id).stage, memline.memories()) == ("embed", [])

    memline.drain()

    assert (contents(memline.memories()), len(claude.requests)) == ([FACT], 1)


def test_a_backfill_that_adopts_the_event_on_the_way_pays_for_the_rest(memline, claude, monkeypatch):
    ingest(memline, chat("We deploy on Mondays.", id="earlier"))
    receipt = memline.publish(chat(FACT))

    def adopt():
        with writing(memline) as connection:
            ledger.adopt(connection, [receipt.event_id], "second-run")

    during_embedding(memline, monkeypatch, adopt)
    step(memline, Stage.EXTRACT, onward=list(Stage))

    with reading(memline) as connection:
        calls = connection.exec_driver_sql("SELECT run_id FROM usage ORDER BY id").scalars().all()
    assert calls[-2:] == [None, "second-run"]


def test_a_drain_finishes_although_the_clock_is_set_back_meanwhile(memline, clock, monkeypatch):
    memline.publish(chat(FACT, id="one"))
    corrected = clock() - timedelta(days=1)

    def publish_and_correct():
        if clock() > corrected:
            memline.publish(chat("I keep bees.", id="two"))
            clock.now = corrected

    during_embedding(memline, monkeypatch, publish_and_correct)
    memline.drain()
    assert memline.status().events["done"] == 2
