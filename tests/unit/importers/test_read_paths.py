import copy
import gzip
import json
import os

import pytest

from memline.importers import json_stream
from memline.importers.files import read_paths, total_bytes
from memline.importers.results import Failed, Found
from tests.support.exports import (
    chatgpt_chat,
    claude_code_record,
    failures,
    json_lines,
    read,
    said,
    skips,
    turns,
    write,
    write_zip,
)

EXPORT = [chatgpt_chat("one", id="a"), chatgpt_chat("two", id="b")]


def test_an_export_is_read_in_place_and_its_side_files_are_skipped(tmp_path):
    members = {
        "a/b/conversations-001.json": EXPORT[1:],
        "a/b/conversations-000.json": EXPORT[:1],
        "a/b/shared_conversations.json": EXPORT,
        "__MACOSX/a/conversations.json": EXPORT,
        f"a/file-{'x' * 22}-uploaded.json": turns("someone else's chat"),
        "a/user.json": {"email": "a@example.com"},
        "a/chat.html": "<html>",
        "a/notes.md": "[a link](b)",
        "a/blank.bmp": bytes(1_000_000),
    }
    results = read(write_zip(tmp_path / "download", members))
    assert (said(results), failures(results)) == (["one", "two"], [])
    assert skips(results) == ["not a chat file"] * 7


def test_a_folder_is_walked_in_order_and_progress_adds_up(tmp_path):
    write(tmp_path / "c" / "chat.txt", turns("three"))
    write_zip(tmp_path / "b" / "export.zip", {"conversations.json": EXPORT})
    write(tmp_path / "a" / "photo.png", b"\x89PNG" + bytes(50_000))
    write(tmp_path / "a" / "empty.jsonl", "")
    os.mkfifo(tmp_path / "a" / "pipe")
    steps, paths = [], [tmp_path, tmp_path / "missing"]
    results = list(read_paths(paths, on_progress=steps.append))
    assert said(results) == ["one", "two", "three"]
    assert skips(results) == ["empty file", "not a chat file"]
    assert failures(results) == ["no such file or folder; check the path"]
    assert sum(steps) == total_bytes(paths) > 50_000


@pytest.mark.parametrize("wrap", [list, lambda chats: {"conversations": chats}])
def test_the_first_conversation_comes_before_the_file_is_read(tmp_path, monkeypatch, wrap):
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", 4096)
    path, steps = write(tmp_path / "f", wrap(EXPORT * 1000)), []
    results = read_paths([path], on_progress=steps.append)
    assert said([next(results)]) == ["one"]
    assert sum(steps) < total_bytes([path]) / 10
    assert len(list(results)) == 1999


@pytest.mark.parametrize("content", ["Me: I live in Porto", [{"speaker": "me", "said": "I live in Porto"}]])
def test_an_unknown_format_fails_and_is_never_read_as_one_blob(tmp_path, content):
    file = write(tmp_path / "folder" / "history", content)
    for path in (file, file.parent, write_zip(tmp_path / "f.zip", {"history.json": [{"said": "Porto"}]})):
        results = read(path)
        (reason,) = failures(results)
        assert reason.startswith("unknown format")
        assert said(results) == []


def test_an_export_whose_conversations_are_unknown_fails_beside_readable_files(tmp_path):
    write(tmp_path / "conversations.json", [{"new": "shape"}])
    write(tmp_path / "other.json", turns("kept"))
    assert [type(result) for result in read(tmp_path)] == [Failed, Found]


@pytest.mark.parametrize(("keep", "expected"), [(-30, ["one"]), (30, [])])
def test_a_cut_off_export_gives_what_it_has_and_then_fails(tmp_path, keep, expected):
    write(tmp_path / "export.json", json.dumps(EXPORT)[:keep])
    *found, last = read(tmp_path)
    assert (said(found), last.reason) == (expected, json_stream.CUT_OFF)


def patched(data, offset, value):
    """Change one byte of the zip's central directory."""
    at = data.index(b"PK\x01\x02") + offset
    return data[:at] + bytes([value]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-30], "damaged or cut off"),
        (lambda data: data[:60] + bytes(20) + data[80:], "damaged or cut off"),
        (lambda data: patched(data, 8, 1), "encrypted"),
        (lambda data: patched(data, 10, 9), "compression method"),
        (gzip.compress, "unpack it"),
    ],
)
def test_an_archive_that_cannot_be_read_names_the_cause(tmp_path, spoil, cause):
    data = write_zip(tmp_path / "f.zip", {"conversations.json": EXPORT}).read_bytes()
    (failed,) = read(tmp_path / "f.zip", spoil(data))
    assert cause in failed.reason


def test_a_member_that_inflates_too_far_is_refused_and_the_others_are_read(tmp_path):
    results = read(write_zip(tmp_path / "f.zip", {"a.json": " " * 1_000_000, "b.json": EXPORT}))
    assert "200-fold" in failures(results)[0]
    assert said(results) == ["one", "two"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(json.dumps(EXPORT).encode("utf-16"), "UTF-16"), ("[" * 100_000, "nested too deeply")],
    ids=["utf-16", "nesting"],
)
def test_unreadable_json_in_a_folder_is_a_failure_and_not_a_side_file(tmp_path, content, cause):
    write(tmp_path / "chats.json", content)
    (failed,) = read(tmp_path)
    assert cause in failed.reason


def test_a_file_that_cannot_be_opened_names_the_cause(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    (failed,) = read(tmp_path / "loop")
    assert failed.reason.startswith("cannot be read (")


def spoiled(value, junk):
    """Every copy of a JSON value in which one part is replaced."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        for part in (junk, *spoiled(value[key], junk)):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


ASK = {"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": {"questions": [{"question": "Q"}]}}
ANSWER = {"type": "tool_result", "tool_use_id": "t", "content": '"Q"="A"'}
CLAUDE_AI = {"uuid": "m", "sender": "human", "text": "a", "created_at": 1, "parent_message_uuid": "0"}


@pytest.mark.parametrize(
    "lines",
    [
        [chatgpt_chat("a", "b", title="t")],
        [{"uuid": "c", "name": "n", "created_at": 1, "chat_messages": [CLAUDE_AI]}],
        [claude_code_record("a", [ASK], "assistant"), claude_code_record("b", [ANSWER])],
        [
            {"type": "session_meta", "payload": {"id": "s", "cwd": "/a", "source": "cli"}},
            {"type": "event_msg", "timestamp": 1, "payload": {"type": "user_message", "message": "a"}},
        ],
        [{"id": "c", "conversations": [{"from": "human", "value": "a"}]}],
        [{"user": "u", "project": "p", "completed_at": 1, "title": "t", "messages": turns("a", "b")}],
        [{"role": "user", "content": [{"type": "text", "text": "a"}], "id": "m", "conversation_id": "c"}],
    ],
)
def test_a_field_of_the_wrong_shape_never_raises_and_is_never_passed_over_in_silence(tmp_path, lines):
    for junk in (None, 1e300, True, "", "\0\ud800", [[]], {"a": {}}):
        for changed in spoiled(lines, junk):
            assert read(tmp_path / "f", "\n".join(map(json.dumps, changed)))
    assert said(read(tmp_path / "f", json_lines(*lines)))
