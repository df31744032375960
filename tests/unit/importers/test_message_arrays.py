import json
from datetime import UTC, datetime

import pytest

from memline.domain.events import MAX_EVENT_BYTES, MAX_MESSAGES, Conversation
from tests.support.exports import conversations, failures, json_lines, read, said, skips, turns

CHAT = turns("We deploy on Fridays", "Brave", "Only before noon")
SHAREGPT = [{"from": {"user": "human", "assistant": "gpt"}[t["role"]], "value": t["content"]} for t in CHAT]
MARCH = datetime(2026, 3, 1, 10, tzinfo=UTC)


def identities(results):
    return [
        (chat.id_namespace or chat.conversation_id, message.id, message.content)
        for chat in conversations(results)
        for message in chat.messages
    ]


@pytest.mark.parametrize(
    "content",
    [
        [CHAT],
        {"messages": CHAT},
        {"version": {"major": 1}, "conversations": [{"messages": CHAT}], "count": 1},
        {"conversations": SHAREGPT},
        [{"conversations": SHAREGPT}],
        json_lines(*CHAT),
        json_lines(CHAT),
        "\ufeff" + json.dumps(CHAT, indent=2).replace("\n", "\r\n"),
        json.dumps(CHAT).replace('"user"', '"User"', 1).replace('"user"', '"human"'),
        [{"role": "system", "content": "Be brief"}, *CHAT, {"role": "assistant", "tool_calls": []}],
        [{**turn, "content": [{"type": "text", "text": turn["content"]}]} for turn in CHAT],
    ],
)
def test_every_way_to_save_a_chat_gives_the_same_conversation(tmp_path, content):
    (expected,) = conversations(read(tmp_path / "clean", CHAT))
    (found,) = read(tmp_path / "f", content)
    assert found.conversation == expected
    assert said([found]) == ["We deploy on Fridays", "Only before noon"]


@pytest.mark.parametrize("time", [1772359200, 1772359200000, "2026-03-01 10:00:00", "2026-03-01T11:00+01:00"])
def test_a_time_in_the_file_beats_the_default_however_it_is_written(tmp_path, time):
    content = [{**CHAT[0], "timestamp": time}]
    (chat,) = conversations(read(tmp_path / "f", content, default_time=datetime(2020, 1, 1, tzinfo=UTC)))
    assert chat.messages[0].at == chat.completed_at == MARCH


@pytest.mark.parametrize("content", [CHAT, {"user": "u1", "messages": CHAT}])
def test_a_default_time_dates_a_chat_without_changing_its_identity(tmp_path, content):
    (undated,) = conversations(read(tmp_path / "f", content))
    (dated,) = conversations(read(tmp_path / "f", content, default_time=MARCH))
    assert undated.completed_at is None
    assert dated.conversation_id
    assert dated == undated.model_copy(update={"completed_at": MARCH})


def test_a_chat_without_an_id_keeps_its_identity_as_it_grows(tmp_path):
    one, two, three = (read(tmp_path / "f", CHAT[:length]) for length in (1, 2, 3))
    assert identities(three)[:2] == identities(two)
    assert identities(three)[:1] == identities(one)
    assert conversations(two)[0].conversation_id == conversations(three)[0].conversation_id


def test_chats_that_begin_alike_are_not_confused(tmp_path):
    lines = json_lines(*(turns("hi", "Hello", "pick one", f"{name}?", "yes") for name in ("Go", "Rust")))
    results = read(tmp_path / "f", lines)
    assert len({chat.conversation_id for chat in conversations(results)}) == 2
    assert len({identity for identity in identities(results) if identity[2] == "yes"}) == 2


def test_lines_of_messages_are_grouped_by_the_conversation_they_name(tmp_path):
    lines = json_lines(*({**CHAT[0], "conversation_id": name} for name in "aba"))
    chats = conversations(read(tmp_path / "f", lines))
    assert [(chat.conversation_id, len(chat.messages)) for chat in chats] == [("a", 2), ("b", 1)]


def test_a_native_event_keeps_its_fields(tmp_path):
    event = {"conversation_id": "c", "user": "u", "project": "p", "title": "t", "completed_at": "2026-03-01"}
    event["messages"] = [{"id": "m", "role": "user", "content": "Hi", "name": "Ana"}]
    assert conversations(read(tmp_path / "f", event)) == [Conversation.parse(event)]


def test_a_bad_conversation_does_not_stop_the_file(tmp_path):
    bad = {"messages": [{"role": "narrator", "content": "private words"}]}
    results = read(tmp_path / "f", [{"other": 1}, bad, {"messages": turns("kept")}, {"messages": []}])
    assert said(results) == ["kept"]
    assert skips(results) == ["unknown record", "no typed message"]
    (reason,) = failures(results)
    assert reason.startswith("messages[0].role")
    assert "private" not in reason


def test_a_sharegpt_error_names_sharegpt_fields(tmp_path):
    results = read(tmp_path / "f", {"conversations": [*SHAREGPT, {"value": "who said this?"}]})
    assert failures(results) == ['conversations: every turn needs "from" and "value"']


def test_splitting_a_long_chat_does_not_change_identity(tmp_path):
    def chat(length):
        return read(tmp_path / "f", {"conversation_id": "c", "messages": turns(*["same"] * length)})

    whole = chat(MAX_MESSAGES + 3)
    assert [len(part.messages) for part in conversations(whole)] == [MAX_MESSAGES, 3]
    assert len(set(identities(whole))) == MAX_MESSAGES + 3
    assert identities(whole)[:5] == identities(chat(5))


def test_a_chat_past_the_size_limit_is_split_and_only_a_message_past_it_fails(tmp_path):
    lengths = [MAX_EVENT_BYTES // 2, MAX_EVENT_BYTES // 2, MAX_EVENT_BYTES + 1, 1]
    results = read(tmp_path / "f", {"id": "c", "messages": [turns("a" * length)[0] for length in lengths]})
    assert [len(text) for text in said(results)] == [*lengths[:2], 1]
    assert [part.conversation_id for part in conversations(results)] == ["c"] * 3
    assert "32 MiB" in failures(results)[0]


@pytest.mark.parametrize(
    "log",
    [
        {"messages": [{**CHAT[0], "timestamp": "2026-03-01T10:00:00Z"}, *CHAT[1:]]},
        {"messages": CHAT, "created_at": "2026-03-01T10:00:00Z"},
    ],
)
def test_a_log_that_names_its_conversation_and_user_keeps_its_own_times(tmp_path, log):
    (chat,) = conversations(read(tmp_path / "f", {"conversation_id": "c1", "user": "ada", **log}))

    assert (chat.conversation_id, chat.user) == ("c1", "ada")
    assert [message.at for message in chat.messages] == [MARCH] * 3
