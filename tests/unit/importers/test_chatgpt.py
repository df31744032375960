import pytest

from tests.support.exports import (
    NOON,
    chatgpt_chat,
    chatgpt_node,
    chatgpt_tree,
    conversations,
    read,
    said,
    skips,
)

EDITED = {
    "new": chatgpt_node("root", "user", "I live in Porto", NOON + 60),
    "new-reply": chatgpt_node("new", "assistant", "Noted", None),
    "old": chatgpt_node("root", "user", "I live in Oslo"),
    "old-reply": chatgpt_node("old", "assistant", "Noted", NOON + 1),
}


@pytest.mark.parametrize(
    ("current", "expected"),
    [("new-reply", "I live in Porto"), ("old-reply", "I live in Oslo"), ("gone", "I live in Porto")],
)
def test_only_the_surviving_branch_of_an_edited_message_is_read(tmp_path, current, expected):
    assert said(read(tmp_path / "f", [chatgpt_tree(EDITED, current)])) == [expected]


def test_a_missing_time_is_that_of_the_turn_before(tmp_path):
    (chat,) = conversations(read(tmp_path / "f", chatgpt_tree(EDITED, "new-reply")))
    assert [message.at.timestamp() for message in chat.messages] == [NOON + 60] * 2
    assert (chat.conversation_id, chat.user, chat.completed_at.timestamp()) == ("c1", None, NOON + 60)


def test_a_loop_of_parents_ends(tmp_path):
    nodes = {"a": chatgpt_node("b", "user", "one"), "b": chatgpt_node("a", "user", "two")}
    assert said(read(tmp_path / "f", chatgpt_tree(nodes, "b"))) == ["one", "two"]


@pytest.mark.parametrize(
    "fields",
    [
        {"weight": 0.0},
        {"recipient": "python"},
        {"metadata": {"is_visually_hidden_from_conversation": True}},
        {"author": {"role": "tool"}},
        {"content": {"content_type": "thoughts", "parts": ["hidden"]}},
    ],
)
def test_what_the_chat_did_not_show_is_dropped(tmp_path, fields):
    nodes = {"a": chatgpt_node("root", "user", "shown"), "b": chatgpt_node("a", "user", "hidden", **fields)}
    (chat,) = conversations(read(tmp_path / "f", chatgpt_tree(nodes, "b")))
    assert [message.content for message in chat.messages] == ["shown"]


def test_speech_is_kept_and_images_are_not(tmp_path):
    parts = [
        {"content_type": "image_asset_pointer"},
        {"content_type": "audio_transcription", "text": "Hi"},
        "you",
    ]
    node = chatgpt_node("root", "user", "", content={"content_type": "multimodal_text", "parts": parts})
    assert said(read(tmp_path / "f", chatgpt_tree({"a": node}, "a"))) == ["Hi\nyou"]


def test_citation_marks_go_and_chinese_brackets_stay(tmp_path):
    chat = chatgpt_chat("【重要】用 Go", "Yes\ue200cite\ue202turn0\ue201.【1†source】")
    results = read(tmp_path / "f", chat)
    assert (said(results), said(results, "assistant")) == (["【重要】用 Go"], ["Yes."])


def test_a_do_not_remember_chat_is_skipped(tmp_path):
    results = read(tmp_path / "f", chatgpt_chat("private", is_do_not_remember=True))
    assert (said(results), skips(results)) == ([], ["marked do-not-remember"])


def test_custom_instructions_are_read_once_and_keep_their_identity(tmp_path):
    def chat(chat_id, started):
        profile = "The user provided the following information about themselves:\n```I am a vet.```"
        content = {"content_type": "user_editable_context", "user_profile": profile}
        nodes = {chat_id: chatgpt_node("root", "user", "", None, content=content, weight=0)}
        return chatgpt_tree(nodes, chat_id, id=chat_id, create_time=started)

    (older,) = conversations(read(tmp_path / "f", [chat("b", NOON + 9), chat("a", NOON)]))
    (newer,) = conversations(read(tmp_path / "f", [chat("c", NOON + 99)]))
    assert [(m.content, m.at.timestamp()) for m in older.messages] == [("I am a vet.", NOON)]
    assert (older.conversation_id, older.messages[0].id) == (newer.conversation_id, newer.messages[0].id)
