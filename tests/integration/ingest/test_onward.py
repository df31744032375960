"""A lone event keeps its lease from stage to stage, and gives up nothing for it."""

from memline.domain.work import Stage
from memline.ingest.runner import Runner
from memline.store.queue import progress
from tests.support.chats import chat, contents

FACT = "We deploy on Tuesdays."


def during_embedding(memline, monkeypatch, action):
    embed = memline._runtime.embedder.embed
    monkeypatch.setattr(memline._runtime.embedder, "embed", lambda texts: (action(), embed(texts))[1])


def test_each_stage_is_committed_and_its_attempt_counted_before_the_next(memline, clock, monkeypatch):
    receipt, seen = memline.publish(chat(FACT)), []

    def look():
        event = memline.event(receipt.event_id)
        with memline._runtime.database.read() as connection:
            seen.append((event.stage, event.attempts, progress.backlog(connection, clock())["embed"].leased))

    during_embedding(memline, monkeypatch, look)

    assert memline._runtime.once(Runner).step(Stage.EXTRACT, limit=1, onward=True) == [None]
    assert (seen, contents(memline.memories())) == ([("embed", 1, 1)], [FACT])


def test_a_lease_that_is_lost_on_the_way_stops_the_rest(memline, claude, monkeypatch):
    receipt, runner = memline.publish(chat(FACT)), memline._runtime.once(Runner)
    with monkeypatch.context() as patch:
        during_embedding(memline, patch, runner.leases.give_back)
        runner.step(Stage.EXTRACT, limit=1, onward=True)
    assert (memline.event(receipt.event_id).stage, memline.memories()) == ("embed", [])

    memline.drain()

    assert (contents(memline.memories()), len(claude.requests)) == ([FACT], 1)
