import pytest

from tests.support.exports import conversations, failures, json_lines, read, turns


def owned(results):
    return [(chat.user, [each.content for each in chat.messages]) for chat in conversations(results)]


def turn(text, role="user", **fields):
    return {"role": role, "content": text, **fields}


@pytest.mark.parametrize(
    "naming",
    [
        lambda name: {"user_id": name},
        lambda name: {"userId": name, "conversation_id": "c1"},
        lambda name: {"Username": name},
        lambda name: {"user": {"id": name}},
        lambda name: {"metadata": {"user_id": name}},
    ],
)
def test_chats_that_name_their_user_in_other_words_are_kept_apart(tmp_path, naming):
    chats = [{"messages": turns(f"I am {name}."), **naming(name)} for name in ("alice", "bob")]
    assert owned(read(tmp_path / "f", chats)) == [("alice", ["I am alice."]), ("bob", ["I am bob."])]


def test_bare_messages_of_several_people_are_kept_apart_with_their_replies(tmp_path):
    log = json_lines(
        turn("a", user="alice"),
        turn("b", user="bob"),
        turn("to b", "assistant", user="bot"),
        turn("to a", "assistant", user="alice"),
        turn("nobody's"),
    )
    expected = [("alice", ["a", "to a"]), ("bob", ["b", "to b"]), (None, ["nobody's"])]
    assert owned(read(tmp_path / "f", log)) == expected


@pytest.mark.parametrize(
    "chat",
    [
        {"messages": [turn("a", user_id=1), turn("b", user_id=2)]},
        {"user": "alice", "messages": [turn("b", user="bob")]},
        {"conversations": [{"from": "human", "value": "a", "user": name} for name in ("alice", "bob")]},
    ],
)
def test_one_chat_that_names_several_users_is_refused(tmp_path, chat):
    assert "several users" in failures(read(tmp_path / "f", [chat]))[0]
