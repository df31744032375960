import logging

import pytest
from fastapi.testclient import TestClient

from memline import Conversation, InvalidInputError, NotFoundError, Status
from memline.domain.work import Priority
from memline.ingest.intake import Intake
from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.inside import runtime_of
from tests.support.servers import Postgres
from tests.support.serving import app_for

OLD, NEW = "Our database is MySQL.", "Our database is PostgreSQL."


def test_a_published_conversation_is_followed_recalled_and_put_in_a_context(database, api, memline):
    accepted = api.post("/v1/conversations", json=chat(NEW))
    assert accepted.status_code == 202
    assert api.get(accepted.headers["Location"]).json()["state"] == "pending"
    memline.drain()
    assert api.get(accepted.headers["Location"]).json()["state"] == "done"

    [hit] = api.post("/v1/recall", json={"query": "which database?"}).json()
    assert hit["score"] > 0
    assert api.get("/v1/memories").json() == [hit["memory"]]
    assert hit["memory"]["sources"][0].items() >= {"conversation_id": "c1", "quote": NEW}.items()
    context = api.post("/v1/context", json={"query": "which database?"}).json()
    assert context["memory_ids"] == [hit["memory"]["id"]]
    assert NEW in context["system"] + context["user_prefix"]
    without = api.post("/v1/context", json={"query": "which database?", "exclude": context["memory_ids"]})
    assert without.json()["memory_ids"] == []
    assert api.post("/v1/conversations", json=chat(NEW)).json()["new_messages"] == 0


def test_memories_are_listed_by_any_status(api):
    assert [each for each in Status if api.get(f"/v1/memories?status={each}").status_code != 200] == []


@pytest.fixture
def old(api):
    return api.post("/v1/memories", json={"content": OLD, "at": "2026-01-01"}).json()


@pytest.fixture
def here(old):
    return f"/v1/memories/{old['id']}"


def test_a_superseded_memory_shows_its_past_and_can_be_restored(database, api, old, here):
    new = api.post("/v1/memories", json={"content": NEW, "at": 1772359200}).json()
    shown = api.get(here).json()
    assert shown["superseded_by"] == new["id"]
    assert [change["action"] for change in shown["history"]] == ["added", "superseded"]
    assert len(api.get("/v1/memories?status=all").json()) == 2
    [then] = api.post("/v1/recall", json={"query": "database", "as_of": "2026-02-01"}).json()
    assert then["memory"]["id"] == old["id"]
    assert api.post(f"{here}/restore").json()["status"] == "active"


def test_a_memory_is_put_in_the_profile_and_taken_out(api, old):
    chosen = api.put(f"/v1/profile/{old['id']}").json()
    assert api.get("/v1/profile").json() == [chosen]
    api.delete(f"/v1/profile/{old['id']}")
    assert api.get("/v1/profile").json() == []


def test_a_memory_is_pinned_and_unpinned(api, here):
    assert api.post(f"{here}/pin").json()["pinned"]
    assert not api.post(f"{here}/pin", json={"pinned": False}).json()["pinned"]


def test_a_memory_is_found_by_the_tag_that_it_was_given(database, api, old, here):
    assert api.patch(here, json={"tags": ["Storage"]}).json()["tags"] == ["storage"]
    assert [each["id"] for each in api.get("/v1/memories?tag=storage&type=fact").json()] == [old["id"]]


def test_a_temporary_memory_is_promoted(api):
    passing = api.post("/v1/memories", json={"content": "Staging is frozen.", "type": "temporary"}).json()
    assert api.post(f"/v1/memories/{passing['id']}/promote").json()["type"] == "decision"


def test_two_memories_are_merged_and_parted_again(database, api, old, here):
    other = api.post("/v1/memories", json={"content": "Staging is frozen."}).json()
    assert api.post(f"{here}/merge", json={"other_id": other["id"]}).json()["content"] == OLD
    assert [each["id"] for each in api.post(f"{here}/unmerge").json()] == [old["id"], other["id"]]


def test_a_deleted_memory_is_not_found(api, here):
    assert api.delete(here).json()["memories"] == 1
    assert api.get(here).status_code == 404


def test_a_statement_sent_again_after_an_edit_gives_the_edited_memory(api):
    statement = {"content": OLD, "at": "2026-01-01"}
    first = api.post("/v1/memories", json=statement).json()
    edited = api.patch(f"/v1/memories/{first['id']}", json={"content": NEW}).json()
    assert api.post("/v1/memories", json=statement).json() == edited
    assert api.get("/v1/memories?status=all").json() == [edited]


def test_a_doubtful_memory_leaves_the_review_list_once_confirmed(api):
    doubtful = api.post("/v1/memories", json={"content": NEW, "confidence": 0.55}).json()
    assert api.get("/v1/review").json() == [{"memory": doubtful, "reason": "low_confidence", "other": None}]
    api.post(f"/v1/memories/{doubtful['id']}/confirm")
    assert api.get("/v1/review").json() == []


def test_a_failed_event_is_listed_and_retried(api, memline, claude):
    claude.fault = lambda body: "refusal"
    [receipt] = ingest(memline, chat(NEW, user="u1"))
    assert [each["id"] for each in api.get("/v1/events?state=failed").json()] == [receipt.event_id]
    claude.fault = lambda body: None
    assert api.post("/v1/retry").json() == {"requeued": 1}
    memline.drain()
    assert contents(memline.memories(user="u1")) == [NEW]


def test_a_service_key_names_its_user_literally(database, client_for, memline):
    service = client_for()
    for user in ("u1", "%", "' OR 1=1"):
        service.post("/v1/conversations", json=chat(f"My handle is {user} here.", user=user))
    memline.drain()
    [found] = service.get("/v1/memories", params={"user": "%"}).json()
    assert found["content"] == "My handle is % here."
    assert service.get("/v1/memories").json()["field"] == "user"
    assert len(service.get("/v1/events").json()) == 3
    assert service.post("/v1/recall?user=u1", json={"query": "handle", "user": "%"}).json()["field"] == "user"


def test_a_key_is_stored_only_as_a_hash_and_ends_when_revoked(database, app, memline):
    key = memline.create_key(user="u1", name="laptop")
    client = TestClient(app, headers={"Authorization": f"Bearer {key}"})
    assert client.get("/v1/memories").status_code == 200
    assert key.rpartition("_")[2] not in everything_stored(memline)
    [listed] = memline.keys(user="u1")
    assert memline.revoke_key(listed.id).revoked_at
    assert client.get("/v1/memories").headers["WWW-Authenticate"] == "Bearer"
    with pytest.raises(NotFoundError):
        memline.revoke_key("mlk_0000_\0")
    with pytest.raises(InvalidInputError):
        memline.create_key()


def test_a_servers_own_key_opens_no_other_server(app, open_memline):
    headers = {"Authorization": f"Bearer {app.state.memline.admin.gate.own_secret}"}
    assert TestClient(app).get("/v1/memories?user=u1", headers=headers).status_code == 200
    another = TestClient(app_for(open_memline()))
    assert another.get("/v1/memories?user=u1", headers=headers).status_code == 401


def test_a_full_backlog_is_429_first_for_the_user_who_filled_it(database, claude, open_memline):
    memline = open_memline(max_user_backlog=2, max_backlog=3)
    headers = {"Authorization": f"Bearer {memline.create_key(service=True)}"}
    client = TestClient(app_for(memline), headers=headers)
    Intake(runtime_of(memline), Conversation.parse(chat(OLD, id="old", user="u1"))).commit(Priority.BACKFILL)
    sent = [
        client.post("/v1/conversations", json=chat(NEW, id=f"c{n}", user=user))
        for n, user in enumerate(["u1", "u1", "u1", "u2", "u3"])
    ]
    assert [each.status_code for each in sent] == [202, 202, 429, 202, 429]
    assert int(sent[-1].headers["Retry-After"]) > 0
    assert memline.status().events["pending"] == 4
    memline.drain()
    assert client.post("/v1/conversations", json=chat(NEW, id="later", user="u1")).status_code == 202


def test_health_turns_bad_while_work_is_paused(app, memline, claude):
    claude.fault = lambda body: 401
    ingest(memline, chat(NEW))
    response = TestClient(app).get("/healthz")
    assert (response.status_code, response.json()) == (503, {"status": "unhealthy"})


def test_a_store_that_is_away_gives_503_without_saying_where_it_is(open_memline):
    with Postgres() as server:
        memline = open_memline(database_url=server.new_database())
        key = memline.create_key(user="u1")
        client = TestClient(app_for(memline), headers={"Authorization": f"Bearer {key}"})
        page = client.post("/enter", data={"key": key, "user": "u1"}).url
        server.stop()
        answers = [client.get(path) for path in ("/healthz", "/v1/memories", page)]
        server.start()
        assert [each.status_code for each in answers] == [503, 503, 503]
        assert answers[1].headers["Retry-After"]
        assert not any("postgres" in each.text or str(server.port) in each.text for each in answers)
        assert client.get("/v1/memories").status_code == 200
        memline.close()


def test_the_log_holds_no_query_key_or_link(api, app, caplog):
    with caplog.at_level(logging.DEBUG, "memline"):
        api.post("/v1/recall", json={"query": "Zanzibar"})
        link = api.post("/v1/sign-in-links").json()["url"]
        api.get(link)
        api.get("/?q=Zanzibar")
        api.get("/Zanzibar")
    logged = str([vars(record) for record in caplog.records if record.name == "memline"])
    assert "/v1/recall" in logged
    for secret in ("Zanzibar", api.headers["Authorization"][-64:], link.partition("=")[2]):
        assert secret not in logged
