"""Health follows whether work moves, however much of it there is."""

from fastapi.testclient import TestClient
from sqlalchemy import update

from memline.domain.work import Stage
from memline.server.app import create_app
from memline.store.queue import runs
from memline.store.tables.ledger import events
from tests.support.chats import chat, ingest
from tests.support.inside import runtime_of, step, writing
from tests.support.monitoring import scrape


def publish(memline, count):
    return [memline.publish(chat(f"Shelf {n} holds jars.", id=f"c{n}", user=f"u{n}")) for n in range(count)]


def work(memline, *stages):
    for stage in stages:
        step(memline, stage)
    runtime_of(memline).recorder.flush()


def test_an_idle_store_is_healthy_and_so_is_work_that_has_just_arrived(memline, clock):
    ingest(memline, chat("I keep three beehives."))
    clock.advance(days=9)
    assert memline.status().healthy

    publish(memline, 1)

    assert memline.status().healthy


def test_due_work_that_nobody_takes_turns_health_bad_until_it_moves(memline, clock):
    client = TestClient(create_app(memline))
    publish(memline, 1)
    clock.advance(seconds=299)
    assert client.get("/healthz").status_code == 200

    clock.advance(seconds=1)
    assert client.get("/healthz").status_code == 503
    [problem] = memline.status().problems
    assert ("stalled at extract" in problem, "memline retry" in problem) == (True, True)

    memline.drain()
    assert client.get("/healthz").status_code == 200


def test_a_long_embedded_backlog_is_healthy_while_events_finish(memline, clock):
    publish(memline, 4)
    for _ in range(3):
        clock.advance(seconds=299)
        work(memline, *Stage)
        assert memline.status().healthy

    clock.advance(seconds=300)
    assert not memline.status().healthy


def test_one_dead_stage_is_named_while_the_others_move(monitored, redis, clock):
    worker, watcher = monitored(), monitored()
    publish(worker, 4)
    for _ in range(3):
        work(worker, Stage.EXTRACT)
        clock.advance(seconds=200)
    worker.remember("This goes through every later stage by itself.")
    runtime_of(worker).recorder.flush()

    [problem] = watcher.status().problems

    assert "memline worker --stage embed" in problem
    assert [stage for stage in Stage if scrape(watcher)["memline_stage_stalled", stage]] == ["embed"]


def test_rows_that_wait_for_a_batch_are_no_stall(memline, clock):
    publish(memline, 2)
    with writing(memline) as connection:
        connection.execute(update(events).values(runs.AWAITING_BATCH))
    clock.advance(hours=20)

    assert (memline.status().events["pending"], memline.status().problems) == (2, [])


def test_progress_under_a_clock_that_was_ahead_hides_no_stall(monitored, clock):
    memline = monitored()
    clock.advance(days=365)
    ingest(memline, chat("I keep three beehives."))
    work(memline)
    clock.advance(days=-365)
    publish(memline, 1)

    clock.advance(seconds=300)

    assert any("stalled at extract" in problem for problem in memline.status().problems)
