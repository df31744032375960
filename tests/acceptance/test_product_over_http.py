"""A chat product's whole story over HTTP alone, on PostgreSQL with real workers."""

import json

import httpx2
import pytest

from tests.support.chats import chat, everything_stored, same_start_replaces
from tests.support.servers import eventually
from tests.support.serving import app_for, running

ADA, BEN = "ada@example.org", "ben@example.org"


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_from_the_first_chat_to_the_deletion_request(database, claude, redis, services, open_memline):
    claude.judge = same_start_replaces
    memline = open_memline()
    headers = {"Authorization": f"Bearer {memline.create_key(service=True)}"}
    services.start("worker")
    services.start("beat")
    with (
        running(app_for(memline)) as url,
        httpx2.Client(base_url=f"{url}/v1", headers=headers, trust_env=False, timeout=90) as client,
    ):

        def call(method, path, user=ADA, **body):
            return client.request(method, path, params={"user": user}, json=body or None).raise_for_status()

        def say(text, user=ADA, **fields):
            event = call("POST", "/conversations", user, **chat(text, **fields)).json()["event_id"]
            eventually(lambda: call("GET", f"/events/{event}", user).json()["state"] == "done")

        def current(user=ADA):
            return {each["content"]: each["id"] for each in call("GET", "/memories", user).json()}

        say("Our depot is in Zanzibar.", id="c1", at="2026-03-01T10:00:00Z", metadata={"channel": "web"})
        first = current()["Our depot is in Zanzibar."]
        say("Our depot is in Tromsø.", id="c2", at="2026-04-01T10:00:00Z")
        say("We ship on Fridays.", id="support/3", project="/srv/shop")
        say("We invoice monthly.", id="c4", project="/srv/billing")
        say("Our depot is in Lima.", BEN)
        assert "Tromsø" in call("POST", "/context", query="Where is our depot?").json()["system"]
        assert "Tromsø" not in call("POST", "/context", BEN, query="Where is our depot?").json()["system"]
        [excerpt] = call("POST", "/search", query="depot", metadata={"channel": "web"}).json()
        assert (excerpt["conversation_id"], excerpt["metadata"]) == ("c1", {"channel": "web"})

        call("DELETE", "/conversations/support/3")
        call("DELETE", "/projects/%2Fsrv%2Fbilling")
        assert [each["conversation_id"] for each in call("GET", "/conversations").json()] == ["c2", "c1"]
        call("POST", f"/memories/{first}/restore")
        assert list(current()) == ["Our depot is in Zanzibar."]
        call("PATCH", f"/memories/{first}", content="Our depot is in Mombasa.")
        assert list(current()) == ["Our depot is in Mombasa."]
        call("DELETE", f"/memories/{first}")
        assert current() == {}

        export = call("GET", "/export").text
        assert all(map(json.loads, export.splitlines()))
        assert ("Tromsø" in export, "Lima" in export, "Mombasa" in export) == (True, False, False)
        assert call("DELETE", f"/users/{ADA}").json()["found"]
        assert not call("DELETE", "/users/nobody", "nobody").json()["found"]
        assert list(current(BEN)) == ["Our depot is in Lima."]
    stored = everything_stored(memline)
    assert not [word for word in (ADA, "Tromsø", "Fridays", "nobody") if word in stored]
