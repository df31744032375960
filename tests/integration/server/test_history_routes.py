from tests.support.chats import talk


def test_a_search_leads_to_its_conversation_whatever_its_id(api):
    api.post("/v1/conversations", json=talk("Why?", "The socket stayed open.", "Ah.", id="team/a b"))

    [found, *_] = api.post("/v1/search", json={"query": "socket", "until": "2026-03-01"}).json()

    assert (found["conversation_id"], found["role"]) == ("team/a b", "assistant")
    part = api.get("/v1/conversations/team%2Fa%20b", params={"around": found["message_id"], "before": 0})
    assert [each["text"] for each in part.json()["messages"]] == ["The socket stayed open.", "Ah."]
    assert [each["message_count"] for each in api.get("/v1/conversations").json()] == [3]
    assert api.get("/v1/conversations", params={"since": "2026-03-02"}).json() == []
    assert api.get("/v1/conversations", params={"since": "soon"}).status_code == 422
    assert api.get("/v1/conversations/%00").status_code == 422
