"""Real Celery workers on real Redis."""

import signal

from celery import Celery

from memline.domain.work import Stage
from memline.ingest.sweep import sweep
from tests.support.chats import chat, contents
from tests.support.inside import runtime_of
from tests.support.processes import run
from tests.support.servers import eventually

FACT = "We deploy on Tuesdays."


def test_publishing_stores_the_event_while_redis_is_frozen_or_down(claude, redis, services, open_memline):
    memline = open_memline()
    redis.process.send_signal(signal.SIGSTOP)
    memline.publish(chat(FACT, id="frozen"))
    redis.kill()
    open_memline().publish(chat(FACT, id="down"))
    assert memline.status().events["pending"] == 2

    redis.start()
    services.start("beat")
    services.start("worker", "--pool", "processes", "--concurrency", 1)
    eventually(lambda: memline.status().events["done"] == 2)

    assert len(memline.memories()[0].sources) == 2
    eventually(lambda: memline.status().history == {"conversations": 2, "messages": 4, "awaiting_vectors": 0})


def test_a_bare_celery_client_publishes_through_workers_that_log_no_text(
    claude, redis, services, open_memline
):
    memline = open_memline()
    services.start("worker", "--stage", "ingest", "--stage", "extract", MEMLINE_LOG_LEVEL="debug")
    with Celery(broker=redis.url, set_as_current=False) as client:
        for event in (chat(FACT), {"conversation_id": "bad", "messages": FACT}):
            client.send_task("memline.ingest", [event], queue="memline.ingest")

    eventually(lambda: memline.status().stages == {"embed": 1})
    services.start("worker", "--stage", "embed", "--stage", "dedupe", "--stage", "write")
    done = eventually(lambda: [entry for entry in services.entries() if entry["event"] == "event done"])

    [failure] = memline.status().failures
    assert (failure.conversation_id, "messages" in failure.error) == ("bad", True)
    assert contents(memline.memories()) == [FACT]
    assert (done[0]["stage"], done[0]["added"], type(done[0]["event_id"])) == ("write", 1, int)
    assert "Tuesdays" not in services.log.read_text()


def test_the_celery_door_refuses_a_null_user_and_too_many_values(claude, redis, open_memline, services):
    memline = open_memline()
    services.start("worker", "--stage", "ingest")
    with Celery(broker=redis.url, set_as_current=False) as client:
        for event in (chat(FACT, extra=[{}] * 600_000), chat(FACT, user=None)):
            client.send_task("memline.ingest", [event], queue="memline.ingest")

    eventually(lambda: len(memline.status().failures) == 2)

    errors = " ".join(failure.error for failure in memline.status().failures)
    assert ("JSON values" in errors, "it is null" in errors) == (True, True)


def test_sweeping_with_no_worker_does_not_flood_the_queue(claude, redis, open_memline):
    memline = open_memline()
    for number in range(20):
        memline.publish(chat(FACT, id=f"c{number}"))
    redis.command("FLUSHALL")

    sent = [sweep(runtime_of(memline)) for _ in range(3)]

    for_history = 2
    assert sent == [20 + for_history, 0, 0]
    assert runtime_of(memline).broker.waiting()[Stage.EXTRACT] == 20


def test_a_worker_without_a_broker_says_how_to_set_one():
    assert "MEMLINE_BROKER_URL" in run("worker", expect=1).stderr
