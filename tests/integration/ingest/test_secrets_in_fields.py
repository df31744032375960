"""A secret is removed from whichever field it arrives in."""

import pytest

from memline import InvalidInputError
from memline.ingest.intake import record_refusal
from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.inside import runtime_of

TOKEN = "ghp" + "_" + "a1B2c3D4e5" * 4


@pytest.fixture
def memline(claude, open_memline):
    return open_memline()


def test_no_field_of_an_event_or_statement_keeps_it(memline, claude):
    message = {"id": TOKEN, "name": TOKEN, "role": "user", "content": "I keep three beehives."}
    memline.publish({"conversation_id": TOKEN, "project": TOKEN, "title": TOKEN, "messages": [message]})
    pending = everything_stored(memline)
    memline.drain()
    memory = memline.remember("I sail", project=TOKEN, tags=[TOKEN])
    memline.edit(memory.id, reason=f"because of {TOKEN}")

    assert len(memline.memories(project=TOKEN)) == 2
    assert TOKEN[4:24].lower() not in f"{pending}{everything_stored(memline)}{claude.requests}".lower()


def test_ids_that_differ_only_in_their_secret_stay_apart_and_can_be_named_either_way(memline):
    receipts = ingest(
        memline, chat("I keep three beehives.", id=TOKEN), chat("I sail a dinghy.", id=TOKEN + "x")
    )

    memline.forget_conversation(TOKEN)
    assert contents(memline.memories()) == ["I sail a dinghy."]
    memline.forget_conversation(receipts[1].conversation_id)
    assert memline.memories() == []


def test_a_remote_is_one_project_whatever_its_password(memline):
    remote = "https://ci:{}@git.example/shop.git"
    memline.remember("Tabs, not spaces", project=remote.format("hunter2"))

    [memory] = memline.memories(project=remote.format("hunter3"))
    assert memory.project == "https://ci@git.example/shop.git"


def test_a_refusal_does_not_repeat_it(memline):
    event = chat("I keep three beehives.", id=TOKEN, at=TOKEN)
    with pytest.raises(InvalidInputError, match="is not a time") as refusal:
        memline.publish(event)
    record_refusal(runtime_of(memline), event, refusal.value)

    assert TOKEN[:20] not in f"{refusal.value}{everything_stored(memline)}"
