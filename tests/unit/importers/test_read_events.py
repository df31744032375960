import io
import json

import pytest

from memline.importers import json_stream
from memline.importers.records import read_events
from memline.importers.results import Failed, Found
from tests.support.exports import chatgpt_chat, failures, json_lines, said, turns

TEXTS = ["一 😀", 'two "\\', "three"]
EVENTS = [{"messages": turns(text), "completed_at": 1.7e9, "title": None} for text in TEXTS]
LAYOUTS = {
    "array": json.dumps(EVENTS),
    "pretty array": json.dumps(EVENTS, indent=4),
    "lines": json_lines(*EVENTS),
    "concatenated": "".join(map(json.dumps, EVENTS)),
    "pretty objects": "".join("\ufeff" + json.dumps(event, indent=2) + "\r\n" for event in EVENTS),
}


class Pipe:
    """Offers nothing but `read`."""

    def __init__(self, data):
        self.read = io.BytesIO(data).read


def events(content):
    return list(read_events(Pipe(content.encode() if isinstance(content, str) else content), "in"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_the_same_wherever_the_chunks_end(layout, monkeypatch):
    expected = events(LAYOUTS[layout])
    assert (said(expected), failures(expected)) == (TEXTS, [])
    for size in range(4, 120):
        monkeypatch.setattr(json_stream, "CHUNK_BYTES", size)
        assert events(LAYOUTS[layout]) == expected


@pytest.mark.parametrize(
    "text",
    [json.dumps(EVENTS, ensure_ascii=False), LAYOUTS["pretty array"], json.dumps({"conversations": EVENTS})],
    ids=["array", "pretty", "wrapped"],
)
def test_a_file_cut_at_any_byte_keeps_its_whole_events_and_says_so_once(text):
    data, most = text.encode(), 0
    for end in range(1, data.rindex(b"]") + 1):
        *found, last = events(data[:end])
        assert last.reason == json_stream.CUT_OFF
        assert len(found) >= most
        assert said(found) == TEXTS[: len(found)]
        most = len(found)
    assert most == len(TEXTS)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"messages": [{"role": "user", "content": 7}]}', "messages[0].content"),
        (b'{"messages": [{"role": "user", "content": "private', "not valid JSON"),
        (b'{"messages": [', "not valid JSON"),
        (b"private words", "not valid JSON"),
        (b'{"messages": [{"role": "user", "content": "private caf\xe9"}]}', "UTF-8"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (b'{"a": ' + b"1" * 5000 + b"}", "too many digits"),
        (json.dumps(chatgpt_chat("private")).encode(), "memline backfill"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_event_is_named_and_its_neighbours_are_kept(bad, cause):
    results = events(json_lines(EVENTS[0]).encode() + bad + b"\n" + json_lines(*EVENTS[1:]).encode())
    assert [type(result) for result in results] == [Found, Failed, Found, Found]
    assert [result.where for result in results] == [f"in, line {line}" for line in (1, 2, 3, 4)]
    assert cause in results[1].reason
    assert "private" not in results[1].reason


def test_a_slip_in_a_pretty_printed_array_costs_one_event():
    results = events(LAYOUTS["pretty array"].replace('"two', "two"))
    assert said(results) == [TEXTS[0], TEXTS[2]]
    assert [result.where for result in results if isinstance(result, Failed)] == ["in, line 12, item 2"]


def test_half_an_emoji_spoils_one_character_only():
    assert said(events(json.dumps([{"messages": turns("a\ude00b\ud83d中")}]))) == ["a\ufffdb\ufffd中"]


def test_a_record_past_the_limit_is_refused_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", 64)
    monkeypatch.setattr(json_stream, "MAX_RECORD_LENGTH", 500)
    results = events(json_lines({"messages": turns("a" * 5000)}, EVENTS[2]))
    assert "limited to" in results[0].reason
    assert said(results) == ["three"]


@pytest.mark.parametrize("content", ["", "\ufeff \r\n", "[]"])
def test_empty_input_fails(content):
    (failed,) = events(content)
    assert "no events" in failed.reason


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_is_named(encoding):
    assert failures(events(LAYOUTS["lines"].encode(encoding))) == ["the text is UTF-16; save it as UTF-8"]


def test_a_record_of_too_many_values_is_refused_and_commas_in_text_do_not_count(monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", 64)
    monkeypatch.setattr(json_stream, "MAX_RECORD_VALUES", 100)
    text = '{"a", [' * 500
    crowded = {"messages": turns("a"), "extra": [{}] * 500}
    results = events(json_lines({"messages": turns(text)}, *[EVENTS[2]] * 50, crowded, EVENTS[2]))
    assert "JSON values" in results[51].reason
    assert said(results) == [text] + ["three"] * 51
