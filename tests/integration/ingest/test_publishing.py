"""What is accepted, what counts as new, and what never gets in."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from memline import InvalidInputError
from memline.text import injected
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.servers import sqlite_only

DATABASE = "Our database is PostgreSQL."


def new_turns(claude):
    return [turn.text for body in claude.requests_for("extract") for turn in claude.turns(body) if turn.new]


def test_a_memory_cites_the_message_that_it_came_from(memline):
    ingest(memline, chat(f"Hi. {DATABASE}", project="shop"))

    [memory] = memline.memories()
    [source] = memory.sources
    assert (memory.content, memory.type, memory.status) == (DATABASE, "fact", "active")
    assert (source.conversation_id, source.message_id, source.quote) == ("c1", "m0", DATABASE)
    assert source.said_at == datetime(2026, 3, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    "event",
    [chat(DATABASE), {"messages": [{"role": "user", "content": DATABASE}]}],
    ids=["with ids", "without ids or times"],
)
def test_publishing_again_changes_nothing_and_calls_no_model(memline, claude, clock, event):
    [first] = ingest(memline, event)
    before, calls = everything_stored(memline), len(claude.requests)
    clock.advance(days=1)

    [second] = ingest(memline, event)

    assert (first.new_messages, second.new_messages, second.event_id) == (1, 0, first.event_id)
    assert (everything_stored(memline), len(claude.requests)) == (before, calls)


def test_equal_messages_without_an_id_at_another_time_are_another_event(memline):
    ingest(memline, *(chat(DATABASE, id=None, at=at) for at in ("2026-01-01", "2026-02-01")))

    [memory] = memline.memories()
    assert len(memory.sources) == 2


def test_only_an_appended_reversal_is_read_and_it_wins(memline, claude):
    claude.judge = same_start_replaces
    first = {"id": "a", "role": "user", "content": DATABASE, "at": "2026-03-01T09:00:00Z"}
    second = {"id": "b", "role": "user", "content": "Our database is MySQL.", "at": "2026-03-01T10:00:00Z"}

    ingest(memline, {"conversation_id": "c", "messages": [first]})
    ingest(memline, {"conversation_id": "c", "messages": [first, second]})

    assert new_turns(claude) == [DATABASE, "Our database is MySQL."]
    assert DATABASE in json.dumps(claude.requests_for("extract")[1])
    assert contents(memline.memories()) == ["Our database is MySQL."]


def test_overlapping_events_published_at_once_extract_each_message_once(memline, claude):
    said = [f"Service {number} has its own queue." for number in range(8)]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(memline.publish, [chat(*said[: count + 1]) for count in range(8)]))
    memline.drain()

    assert sorted(new_turns(claude)) == said


def test_a_resumed_transcript_repeats_no_message(memline):
    ingest(memline, *(chat(DATABASE, id=name, id_namespace="agent") for name in ("first", "resumed")))

    assert [len(memory.sources) for memory in memline.memories()] == [1]


@sqlite_only
def test_a_long_conversation_is_one_event_read_in_bounded_passages(memline, claude):
    claude.extract = lambda turns: [{"content": turn.text[:30], "quote": turn.text[:30]} for turn in turns]
    said = [f"Topic number {number} matters. " + "We talked it over at length. " * 300 for number in range(7)]

    [receipt] = ingest(memline, chat(*said))

    assert sorted(new_turns(claude)) == [text.strip() for text in said]
    assert 2 < len(claude.requests_for("extract")) < 7
    assert memline.status().events == {"pending": 0, "done": 1, "failed": 0}
    assert memline.event(receipt.event_id).outcome.added == 7


@sqlite_only
def test_a_pasted_log_is_not_sent(memline, claude):
    log = "".join(f"2026-03-01 10:00:{n % 60:02} ERROR pool-{n} connection reset\n" for n in range(45_000))
    assert len(log) > 2_000_000

    ingest(memline, chat(f"{DATABASE}\n{log}Why does this happen?"))

    sent = json.dumps(claude.requests)
    assert len(sent) < 15_000
    assert "pool-2000" not in sent
    assert DATABASE in contents(memline.memories())


def test_secrets_reach_no_table_log_or_model_request(memline, claude, caplog):
    secrets = [
        "sk-ant-" + "api03-" + "Zq8x" * 20,
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
        "tr0ub4dor",
        "c0rrecth0rse",
    ]
    text = (
        f"We always deploy with the key {secrets[0]} from the vault.\n"
        f"-----BEGIN PRIVATE KEY-----\n{secrets[1]}\n-----END PRIVATE KEY-----\n"
        f"PASSWORD={secrets[2]}\nThe shop database is at postgres://shop:{secrets[3]}@db.example/shop today."
    )
    event = chat(text, "And we deploy on Tuesdays.", title=f"PASSWORD={secrets[2]}")
    event["messages"][1]["content"] = f"I will use {secrets[0]} then."
    caplog.set_level(logging.DEBUG, "memline")

    memline.publish(event)
    seen = everything_stored(memline)
    memline.drain()
    memline.remember(f"The staging key is {secrets[0]}", tags=[secrets[0]])
    logged = str([vars(record) for record in caplog.records])
    seen += everything_stored(memline) + json.dumps(claude.requests) + logged

    assert "from the vault" in seen
    assert "event done" in logged
    assert "vault" not in logged
    assert [secret for secret in secrets if secret[:30].lower() in seen.lower()] == []


def test_injected_memory_that_the_assistant_echoes_is_not_learned(memline, claude):
    ingest(memline, chat(DATABASE))
    before = memline.memories(status=None)
    messages = [
        {"role": "user", "content": injected.wrap(f"- {DATABASE}")},
        {"role": "assistant", "content": f"As you told me: {DATABASE}"},
        {"role": "user", "content": "thanks"},
    ]
    claude.extract = lambda turns: [{"content": DATABASE, "quote": DATABASE, "position": turns[0].position}]

    [receipt] = ingest(memline, {"messages": messages})

    assert memline.memories(status=None) == before
    assert memline.event(receipt.event_id).outcome.dropped == 1


def test_a_quote_with_other_spacing_is_stored_as_the_user_wrote_it(memline, claude):
    claude.extract = lambda turns: [{"content": "The team chose Go.", "quote": "we've chosen go"}]

    ingest(memline, chat("Well, We’ve  chosen\nGo."))

    assert memline.memories()[0].sources[0].quote == "We’ve  chosen\nGo"


def test_a_conversation_without_the_user_is_done_at_once(memline, claude):
    event = {"messages": [{"role": "assistant", "content": "Our database is Oracle."}]}

    ingest(memline, event, event)

    assert memline.status().events == {"pending": 0, "done": 1, "failed": 0}
    assert claude.requests == []


def test_nul_and_half_a_surrogate_pair_lose_nothing(memline):
    ingest(memline, chat("Our mascot is a \ud83d heron \x00 called Pim."))

    assert contents(memline.memories()) == ["Our mascot is a \ufffd heron \ufffd called Pim."]


def nested(depth):
    return [nested(depth - 1)] if depth else []


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({}, "messages: field required"),
        ({"messages": [{"role": "wizard", "content": "x"}]}, r"messages\[0\].role"),
        (chat("x", at="last Tuesday"), "completed_at: .* is not a time"),
        (chat("x", user_id="ada"), 'call it "user"'),
        (chat("x", id="c" * 257), "256 characters"),
        (chat(*["x"] * 5001), "10,000 messages"),
        (chat("x" * (32 * 2**20 + 1)), "32 MiB"),
        (chat("x", extra=nested(70)), "64 levels"),
    ],
    ids=["empty", "role", "time", "user", "id", "messages", "size", "nesting"],
)
def test_a_bad_event_names_its_field_or_limit_and_stores_nothing(keyless, event, message):
    with pytest.raises(InvalidInputError, match=message):
        keyless.publish(event)

    assert sum(keyless.status().events.values()) == 0
