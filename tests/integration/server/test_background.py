"""Without a broker, the server does the work."""

import threading

from fastapi.testclient import TestClient

from memline.client import background
from memline.errors import StoreError
from memline.ingest import drain as draining
from tests.support.chats import chat, contents
from tests.support.servers import eventually
from tests.support.serving import app_for

SAID = "Our database is PostgreSQL."


def test_a_publish_wakes_the_server_without_waiting_for_its_next_look(api, memline, monkeypatch):
    monkeypatch.setattr(background, "LOOK_SECONDS", 3600)
    with api:
        for number in range(2):
            api.post("/v1/conversations", json=chat(SAID, id=f"c{number}"))
            eventually(lambda: not memline.status().events["pending"])
    assert contents(memline.memories(user="u1")) == [SAID]


def test_what_another_process_publishes_is_finished_after_an_outage(api, open_memline, clock, claude):
    other = open_memline(clock=clock)
    claude.fault = lambda body: 401
    with api:
        other.publish(chat(SAID))
        eventually(lambda: api.get("/healthz").status_code == 503)
        claude.fault = lambda body: None
        clock.advance(hours=1)
        eventually(other.memories)
        eventually(lambda: api.get("/healthz").status_code == 200)


def test_draining_goes_on_after_the_store_fails(api, memline, monkeypatch):
    drain, failed = draining.drain, threading.Event()

    def fail_once(*arguments, **options):
        if not failed.is_set():
            failed.set()
            raise StoreError("the store is away")
        drain(*arguments, **options)

    monkeypatch.setattr(draining, "drain", fail_once)
    with api:
        failed.wait()
        api.post("/v1/conversations", json=chat(SAID))
        eventually(lambda: memline.memories(user="u1"))


def test_events_that_come_during_a_slow_call_do_not_wait_behind_it(api, memline, claude):
    answer = threading.Event()
    claude.fault = lambda body: answer.wait() and None
    with api:
        try:
            api.post("/v1/conversations", json=chat("This one is slow.", id="first"))
            eventually(lambda: claude.requests)
            claude.fault = lambda body: None
            api.post("/v1/conversations", json=chat(SAID, id="second"))
            assert contents(eventually(lambda: memline.memories(user="u1"), seconds=30)) == [SAID]
        finally:
            answer.set()


def test_due_maintenance_is_run(api, memline, clock):
    memline.remember(SAID, type="decision")
    clock.advance(days=91)
    with api:
        eventually(lambda: memline.memories()[0].type == "fact")


def test_with_a_broker_the_work_is_left_to_the_workers(redis, memline, claude):
    headers = {"Authorization": f"Bearer {memline.create_key(user='u1')}"}
    with TestClient(app_for(memline), headers=headers) as client:
        client.post("/v1/conversations", json=chat(SAID))
        assert redis.command("LLEN", "memline.extract") == 1
    assert (memline.status().stages, claude.requests) == ({"extract": 1}, [])
