"""The example chat service, as its users meet it."""

import json
from pathlib import Path
from uuid import uuid4

from fastapi.testclient import TestClient

from examples import chat_service
from tests.support.chats import everything_stored
from tests.support.servers import eventually

ADA, BEN = "ada@example.org", "ben@example.org"


def test_each_user_is_remembered_apart_until_they_ask_to_be_erased(claude, open_memline, monkeypatch):
    store = open_memline()

    def prompt_for(user, text):
        body = {
            "id": str(uuid4()),
            "messages": [{"role": "user", "content": [{"type": "text", "text": text}]}],
        }
        assert service.post("/chat", json=body, headers={"X-User": user}).json() == {"reply": "Noted."}
        return json.dumps([each for each in claude.requests if "helpful assistant" in str(each)][-1])

    with TestClient(chat_service.app) as service:
        prompt_for(ADA, "Our depot is in Zanzibar.")
        eventually(lambda: store.memories(user=ADA))
        assert "Zanzibar" in prompt_for(ADA, "Where is our depot?")
        assert "Zanzibar" not in prompt_for(BEN, "Where is our depot?")

        assert service.delete("/me", headers={"X-User": ADA}).json()["found"]
        assert not service.delete("/me", headers={"X-User": "nobody"}).json()["found"]
        refused = service.post(
            "/chat", json={"id": str(uuid4()), "messages": [{"content": 5}]}, headers={"X-User": BEN}
        )
        assert refused.status_code == 422

    stored = everything_stored(store)
    assert BEN in stored
    assert ADA not in stored
    assert "Zanzibar" not in stored


def test_it_is_short():
    assert len(Path(chat_service.__file__).read_text("utf-8").splitlines()) < 60
