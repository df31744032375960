"""What yields no memory, whatever the extractor makes of it."""

import json

import pytest

from memline.ingest.stages.extract import MAX_MEMORIES_FROM_A_MESSAGE
from tests.support.chats import chat, contents, ingest

TOOL = "We use Alembic for migrations."


@pytest.fixture
def memline(claude, clock, open_memline):
    return open_memline(clock=clock)


def exchange(said, reply):
    return {"messages": [{"role": "assistant", "content": said}, {"role": "user", "content": reply}]}


def test_the_model_is_shown_what_was_pasted_and_cannot_quote_it(memline, claude):
    quotes = ["I drive a bus.", "I keep bees."]
    claude.extract = lambda turns: [{"content": each, "quote": each} for each in quotes]

    ingest(memline, chat("> I drive a bus.\nI keep bees."))

    assert "<pasted>> I drive a bus.</pasted>" in json.dumps(claude.requests)
    assert contents(memline.memories()) == ["I keep bees."]


def test_one_message_yields_only_its_surest_few(memline, claude):
    lines = [f"I own boat {number}." for number in range(30)]
    claude.extract = lambda turns: [
        {"content": line, "quote": line, "confidence": 1 - number / 100} for number, line in enumerate(lines)
    ]

    ingest(memline, chat(" ".join(lines)))

    assert sorted(contents(memline.memories())) == lines[:MAX_MEMORIES_FROM_A_MESSAGE]


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("You use Alembic for migrations.", "ok"),
        ("You use Alembic for migrations. Anything else?", "Thanks!"),
        ("You use Alembic for migrations. Anything else?", "ok, sounds good"),
        ("As you told me, you use Alembic, right?", "yes"),
        ("你们用 Alembic 做迁移。", "好的，谢谢"),
    ],
)
def test_acknowledging_a_repeated_memory_changes_nothing(memline, claude, said, reply):
    ingest(memline, chat(TOOL))
    before = memline.memories(status=None)
    claude.extract = lambda turns: [{"content": TOOL, "quote": reply}]

    ingest(memline, exchange(said, reply))

    assert memline.memories(status=None) == before


def test_ok_to_a_proposal_is_a_decision(memline, claude):
    claude.extract = lambda turns: [{"content": TOOL, "quote": "ok"}]

    ingest(memline, exchange("Shall we adopt Alembic for migrations?", "ok"))

    assert contents(memline.memories()) == [TOOL]


def test_a_scripted_prompt_costs_no_model_call_and_yields_nothing(memline, claude):
    ingest(memline, {"messages": [{"role": "user", "content": TOOL, "scripted": True}]})

    assert (memline.memories(status=None), claude.requests) == ([], [])


def test_an_account_id_is_not_taken_for_a_name(memline, claude):
    ingest(memline, {"messages": [{"role": "user", "content": TOOL, "name": "user_8f3a21"}]})

    assert contents(memline.memories()) == [TOOL]
    assert "8f3a21" not in json.dumps(claude.requests)
