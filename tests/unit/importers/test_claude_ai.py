import pytest

from tests.support.exports import failures, read, said


def message(uuid, text, sender="human", minute=0, **fields):
    return {"uuid": uuid, "sender": sender, "text": text, "created_at": f"2026-03-01T10:0{minute}Z", **fields}


def export(*messages, **fields):
    return [{"uuid": "c1", "name": "", "chat_messages": list(messages), **fields}]


def test_only_text_blocks_are_the_persons_words(tmp_path):
    memory = {"type": "injected_prompt_block", "text": "User is a pilot"}
    typed = message(
        "a",
        "User is a pilot. Hello",
        content=[memory, {"type": " Text", "text": "Hello"}],
        attachments=[{"extracted_content": "A contract"}],
    )
    only_memory = message("b", "User is a pilot", content=[memory])
    assert said(read(tmp_path / "f", export(typed, only_memory, message("c", "Bye", content=[])))) == [
        "Hello",
        "Bye",
    ]


def test_inline_thinking_and_artifacts_are_dropped(tmp_path):
    reply = message(
        "b", '<antThinking>hm</antThinking>Done<antArtifact id="x">code</antArtifact>', "assistant"
    )
    assert said(read(tmp_path / "f", export(message("a", "Go"), reply)), "assistant") == ["Done"]


@pytest.mark.parametrize(("leaf", "expected"), [("old", "Oslo"), (None, "Porto")])
def test_only_the_surviving_branch_is_read(tmp_path, leaf, expected):
    chat = export(
        message("new", "Porto", minute=5, parent_message_uuid="0"),
        message("old", "Oslo", parent_message_uuid="0"),
        current_leaf_message_uuid=leaf,
    )
    assert said(read(tmp_path / "f", chat)) == [expected]


def test_a_manifest_says_what_to_download(tmp_path):
    (reason,) = failures(read(tmp_path / "f", {"data_files": [{"export_url": "https://example.com/secret"}]}))
    assert "download conversations-000.zip" in reason
    assert "secret" not in reason
