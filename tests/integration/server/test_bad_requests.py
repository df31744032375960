import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from memline.domain.events import MAX_EVENT_BYTES
from memline.server.request import SMALL_BODY_BYTES
from tests.support.chats import chat

# PostgreSQL refuses more in a text, and each database has its own bounds for a number.
AWKWARD = {
    "postgresql": ['"a\\u0000b"', '"a\\ud800b"', '["a\\u0000\\udfff"]', "9" * 30],
    "sqlite": ['""', "null", "1e999", "9" * 30, f"[{'9' * 400}]", "[" * 900 + "]" * 900],
}


def test_an_invalid_body_names_its_field_and_repeats_none_of_its_text(api):
    said = {"role": "user", "content": "Zanzibar"}
    cases = [
        ("conversations", {"messages": [said, said | {"role": "Zanzibar"}]}, "messages[1].role"),
        ("conversations", {"messages": [said | {"content": {"text": "Zanzibar"}}]}, "messages[0].content"),
        ("conversations", {"messages": [said | {"at": "Zanzibar"}]}, "messages[0].at"),
        ("conversations", {"title": "Zanzibar"}, "messages"),
        ("conversations", {"messages": [said] * 10_001}, "body"),
        ("conversations", ["Zanzibar"], "body"),
        ("recall", {"query": "Zanzibar", "limit": 0}, "limit"),
        ("recall", {"query": "Zanzibar", "usr": "u2"}, "usr"),
        ("memories", {"content": "Zanzibar" * 300}, "content"),
        ("memories", {"content": " "}, "content"),
    ]
    for path, body, field in cases:
        response = api.post(f"/v1/{path}", json=body)
        assert (response.status_code, response.json()["field"]) == (422, field)
        assert "Zanzibar" not in response.text
    cut_off = api.post("/v1/conversations", content='{"messages": [{"content": "Zanzibar')
    assert (cut_off.status_code, cut_off.json()["detail"]) == (
        422,
        "body: it is not JSON at line 1, column 27",
    )


def test_what_cannot_be_parsed_safely_is_422(api):
    for value in ("NaN", "9" * 5000, "[" * 100_000 + "]" * 100_000):
        assert api.post("/v1/recall", content=f'{{"query": "tea", "limit": {value}}}').status_code == 422


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_saved_file_is_accepted_as_plain_curl_sends_it(api, memline, encoding):
    body = json.dumps(chat("我们的数据库用 PostgreSQL。"), ensure_ascii=False).encode(encoding)
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.post("/v1/conversations", content=body, headers=headers).status_code == 202
    memline.drain()
    assert memline.memories(user="u1")[0].content == "我们的数据库用 PostgreSQL。"


def test_an_awkward_value_in_any_field_is_taken_or_refused(database, api, app, memline):
    schema, memory_id = app.openapi(), memline.remember("I like tea.", user="u1").id
    required = {"messages": chat("Hello.")["messages"], "query": "tea", "content": "I like tea."}
    required |= {"other_id": memory_id, "replaces": True, "project": "shop"}
    required |= {"reply": "Tea.", "markers": {}, "name": "Tea", "text": "Tea.", "entities": {"Tea": "Hot."}}
    tried = 0
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if body := operation.get("requestBody"):
                shape = body["content"]["application/json"]["schema"]
                shape = schema["components"]["schemas"][shape.get("anyOf", [shape])[0]["$ref"].split("/")[-1]]
                usual = {name: required[name] for name in shape.get("required", ())}
                for name in [*shape["properties"], "\ud800"]:
                    for value in AWKWARD[database]:
                        text = json.dumps(usual | {name: "HERE"}).replace('"HERE"', value)
                        response = api.request(method, path.format(memory_id=memory_id), content=text)
                        assert response.status_code in (200, 201, 202, 204, 403, 404, 409, 422), (
                            path,
                            name,
                            value[:20],
                        )
                        tried += 1
    assert tried > 250


def test_an_awkward_value_in_any_url_or_form_is_taken_or_refused(database, api, signed_in, memline):
    browser, memory_id = signed_in("u1"), memline.remember("I like tea.", user="u1").id
    for value in ("a%00b", "%ED%A0%80", "%FF", "9" * 30, "9" * 5000, "-1", "%22", "%25"):
        for path in ("/v1/events/", "/v1/memories/", "/v1/review?project=", "/v1/events?user="):
            assert api.get(path + value).status_code < 500, path
        for name in ("project", "tag", "limit", "offset"):
            assert api.get(f"/v1/memories?{name}={value}").status_code < 500, name
        for path in (
            *("/?q=", "/?tag=", "/?project=", "/?page=", "/memories/", "/search?q=", "/profile?project="),
            *("/conversation?id=", "/conversations?page=", "/review?page=", "/forget?chosen="),
            *(f"/?done=moved&ids={memory_id}&{name}=" for name in ("since", "was", "ids")),
        ):
            assert browser.get(path + value).status_code < 500, path
        for path in ("/static/", "/enter?token=", "/s/"):
            assert api.get(path + value).status_code < 500, path
        names = (
            "content",
            "tags",
            "reason",
            "other_id",
            "event_id",
            "key",
            "user",
            "version",
            "project",
            "was",
        )
        form = "&".join(f"{name}={value}" for name in names)
        form += f"&type=fact&verdict=same&chosen={memory_id}&back=/{value}&form_token={browser.form_token}"
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        for path in (
            *(f"/memories/{memory_id}/edit", f"/memories/{memory_id}/resolve", "/move", "/move-back"),
            *("/activity/retry", "/activity/dismiss", "http://testserver/enter"),
        ):
            assert browser.post(path, content=form, headers=headers).status_code < 500, path


def test_a_large_body_is_refused_before_it_has_been_sent(url, memline):
    key = memline.create_key(user="u1")

    def status_after(path, header, value, *, sent=b"", key=key):
        with closing(HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
            connection.putrequest("POST", path)
            connection.putheader("Authorization", f"Bearer {key}")
            connection.putheader("Content-Type", "application/x-www-form-urlencoded")
            connection.putheader(header, value)
            connection.endheaders(sent)
            return connection.getresponse().status

    for path, most in [
        ("/v1/conversations", MAX_EVENT_BYTES),
        ("/v1/recall", SMALL_BODY_BYTES),
        ("/enter", SMALL_BODY_BYTES),
    ]:
        assert status_after(path, "Content-Length", most + 1) == 413
        unfinished = b"%x\r\n%s\r\n" % (most + 1, b"a=b&" * 4 + b" " * (most - 15))
        assert status_after(path, "Transfer-Encoding", "chunked", sent=unfinished) == 413
    assert status_after("/v1/conversations", "Content-Length", 1000, key="wrong") == 401


def test_an_event_may_be_larger_than_other_bodies(api):
    assert api.post("/v1/conversations", content=json.dumps(chat("Hi.")) + " " * SMALL_BODY_BYTES).is_success


@pytest.mark.parametrize(
    ("mode", "expected"), [("positive", {200, 201, 202, 404}), ("negative", {422})], ids=["valid", "invalid"]
)
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(app, url, memline, mode, expected):
    schemathesis.checks.load_all_checks()
    checks = schemathesis.checks.CHECKS.get_by_names(
        ["not_a_server_error", "status_code_conformance", "response_schema_conformance"]
    )
    headers = {"Authorization": f"Bearer {memline.create_key(service=True)}"}
    statuses = set()

    def try_out(operation):
        memory_id = memline.remember("I like tea.", type="temporary").id
        cases = operation.as_strategy(generation_mode=schemathesis.GenerationMode(mode))

        @settings(max_examples=4, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
        @given(cases, st.booleans())
        def run(case, with_real_id):
            if with_real_id and "{memory_id}" in operation.path:
                case.path_parameters, case.query = {"memory_id": memory_id}, {}
            if mode == "positive" and operation.path.startswith("/v1"):
                case.query = {**(case.query or {}), "user": "default"}
                if isinstance(case.body, dict):
                    case.body.pop("user", None)
            response = case.call_and_validate(base_url=url, headers=headers, checks=checks, timeout=120)
            statuses.add(response.status_code)

        run()

    for operation in schemathesis.openapi.from_dict(app.openapi()).get_all_operations():
        # The routes outside /v1 take nothing that could be invalid.
        if mode == "positive" or operation.ok().path.startswith("/v1/"):
            try_out(operation.ok())
    assert statuses >= expected


@pytest.mark.parametrize(
    ("query", "field"), [("", "user"), ("?user_id=dan", "user_id"), ("?user=dan&user=erin", "user")]
)
def test_a_service_that_does_not_name_one_user_is_refused(client_for, query, field):
    response = client_for().post(f"/v1/conversations{query}", json=chat("I keep bees."))
    assert (response.status_code, response.json()["field"]) == (422, field)


def test_a_body_of_too_many_values_is_refused(api):
    body = json.dumps(chat("Hi."))[:-1] + ', "extra": [' + "{}," * 600_000 + "{}]}"
    assert api.post("/v1/conversations", content=body).status_code == 413
