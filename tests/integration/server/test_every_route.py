"""Each guard is tried on every route that the application has, so a new route cannot be missed."""

import pytest
from fastapi.testclient import TestClient

from tests.support.chats import chat, everything_stored, ingest
from tests.support.serving import routes

OPEN = {("GET", "/healthz"), ("GET", "/openapi.json"), ("GET", "/static")}
GUARDED = [route for route in routes() if route not in OPEN]
API = [route for route in GUARDED if route[1].startswith("/v1/")]
PAGE = [(method, path.removeprefix("/s/{place}")) for method, path in GUARDED if path.startswith("/s/")]
PRIVATE = ("Zanzibar", "secret-project", "secret-chat", "secret-failure")


@pytest.fixture
def owned(memline, claude):
    """The ids of what u1 has: two memories and a failed event."""
    said = ("Our depot is in Zanzibar.", "Our Zanzibar team has nine people.")
    ingest(memline, chat(*said, id="secret-chat", user="u1", project="secret-project"))
    claude.fault = lambda body: "refusal"
    [failed] = ingest(memline, chat("This one fails.", id="secret-failure", user="u1"))
    claude.fault = lambda body: None
    memline.add_entities({"secret-name": "In Zanzibar."}, user="u1")
    first, second = memline.memories(user="u1")
    return {
        "conversation_id": "secret-chat",
        "project": "secret-project",
        "name": "secret-name",
        "user_id": "u1",
        "place": "made-up",
        "version": first.version,
        "memory_id": first.id,
        "other_id": second.id,
        "event_id": failed.event_id,
    }


def valid_body(method, path, owned):
    if method in ("GET", "DELETE"):
        return None
    if path.startswith("/v1/projects/"):
        return {"project": "secret-project", "name": "other"}
    return {
        "entities": {"entities": {"Tea": "A drink."}},
        "documents": {"name": "Tea", "text": "Tea is a drink."},
        "cited": {"reply": "[MEM_abcd]", "markers": {"MEM_abcd": owned["memory_id"]}},
        "conversations": chat("I like tea."),
        "recall": {"query": "Zanzibar depot"},
        "search": {"query": "Zanzibar depot"},
        "context": {"query": "Zanzibar depot"},
        "memories": {"content": "I like tea."},
        "{memory_id}": {"content": "I like coffee."} if method == "PATCH" else {},
        "move": {"project": "other"},
        "merge": {"other_id": owned["other_id"]},
        "resolve": {"other_id": owned["other_id"], "replaces": True},
    }.get(path.rpartition("/")[2], {})


def valid_form(owned):
    return {
        "content": "I like coffee.",
        "type": "fact",
        "verdict": "newer",
        "chosen": owned["memory_id"],
        "was": "0:other",
    } | owned


def state_of(memline, user):
    memories = memline.memories(user=user, status=None)
    return memories, [memline.history(each.id, user=user) for each in memories], memline.events(user=user)


def test_the_listing_finds_the_routes_of_the_contract():
    assert {("POST", "/v1/conversations"), ("POST", "/v1/recall"), ("GET", "/v1/memories")} < set(API)
    assert ("GET", "/") in PAGE
    outside = {path for _, path in GUARDED if not path.startswith(("/v1/", "/s/"))}
    assert outside == {"/", "/enter", "/metrics"}


def test_no_route_answers_without_a_live_key(app, memline, owned):
    revoked = memline.create_key(user="u1")
    memline.revoke_key(revoked)
    before = everything_stored(memline)
    for key in (None, "mlk_made_up", revoked):
        headers = {"Authorization": f"Bearer {key}", "Cookie": f"memline_page={key}"} if key else {}
        client = TestClient(app, headers=headers)
        for method, path in GUARDED:
            response = client.request(method, path.format(**owned), json=valid_body(method, path, owned))
            assert response.status_code == 401, (method, path)
            assert not any(word in response.text for word in PRIVATE)
    assert everything_stored(memline) == before


def test_another_users_key_finds_and_changes_nothing(database, client_for, memline, owned):
    stranger, before = client_for("u2"), state_of(memline, "u1")
    for method, path in API:
        response = stranger.request(method, path.format(**owned), json=valid_body(method, path, owned))
        refusal = 403 if "/users/" in path else 404 if "{" in path or "/projects/" in path else None
        assert response.status_code == refusal if refusal else response.is_success, (method, path)
        answer = response.text.replace("'secret-project'", "")  # A refusal may repeat what was asked for.
        assert not any(word in answer for word in PRIVATE), (method, path)
    assert stranger.post("/v1/retry", json={"event_ids": [owned["event_id"]]}).status_code == 404
    [own] = stranger.get("/v1/memories").json()
    taking = stranger.post(f"/v1/memories/{own['id']}/merge", json={"other_id": owned["memory_id"]})
    assert taking.status_code == 404
    assert state_of(memline, "u1") == before


def test_naming_another_user_is_forbidden_on_every_route(client_for, memline, owned):
    stranger = client_for("u2")
    before = everything_stored(memline)
    for method, path in API:
        address, body = path.format(**owned), valid_body(method, path, owned)
        assert stranger.request(method, address, params={"user": "u1"}, json=body).status_code == 403, path
        if body is not None:
            assert stranger.request(method, address, json=body | {"user": "u1"}).status_code == 403, path
    assert everything_stored(memline) == before


def test_another_users_session_finds_and_changes_nothing(signed_in, memline, owned):
    stranger, before = signed_in("u2"), state_of(memline, "u1")
    for method, path in PAGE:
        if path == "/leave":
            continue
        address = path.format(**owned)
        if method == "GET":
            query = {"user": "u1", "q": "depot", "id": "secret-chat", "done": "pinned", "until": 99}
            response = stranger.get(
                address, params=query | dict.fromkeys(("ids", "chosen"), owned["memory_id"])
            )
            assert response.status_code in (200, 404), path
        else:
            response = stranger.submit(address, user="u1", **valid_form(owned))
            assert "no longer here" in response.text or response.status_code == 404, path
        answer = response.text.replace("id=secret-chat", "")  # A page repeats its own address.
        assert not any(word in answer for word in PRIVATE), (method, path)
    stranger.submit("/activity/retry")
    assert state_of(memline, "u1") == before


def test_no_form_works_from_another_site_or_without_its_sessions_token(signed_in, memline, owned):
    owner, other_session = signed_in("u1"), signed_in("u1")
    before = everything_stored(memline)
    forgeries = [
        ("", {}),
        ("é", {}),
        (other_session.form_token, {}),
        (owner.form_token, {"Sec-Fetch-Site": "same-site"}),
        (owner.form_token, {"Origin": "http://elsewhere.invalid"}),
        (owner.form_token, {"Origin": "null"}),
    ]
    for path in [path for method, path in PAGE if method == "POST"]:
        for token, headers in forgeries:
            form = valid_form(owned) | {"form_token": token}
            assert owner.post(path.format(**owned), data=form, headers=headers).status_code == 403, path
    assert everything_stored(memline) == before


def test_a_session_does_not_open_the_api(app, signed_in, owned):
    browser = signed_in("u1")
    browser = TestClient(app, cookies=dict(browser.cookies))
    assert {browser.request(method, path.format(**owned)).status_code for method, path in API} == {401}


def test_the_open_routes_say_nothing_private(app, owned):
    client = TestClient(app)
    assert client.get("/healthz").json() == {"status": "ok"}
    assert not any(word in client.get("/openapi.json").text for word in PRIVATE)
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404
