"""What a user takes back, by asking or by editing a message, stops being recalled."""

import pytest

from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.servers import sqlite_only

SAID, OTHER = "I take lithium every night.", "I keep three beehives."
REQUEST = chat("Please forget that I take lithium.", id="later", at="2026-04-01")


@pytest.fixture
def retracted(memline):
    event = chat(SAID, OTHER)
    event["messages"][1]["content"] = "People on lithium need regular blood tests."
    ingest(memline, event)
    ingest(memline, REQUEST)
    [item] = memline.review_list()
    assert (item.reason, item.memory.content) == ("retracted", SAID)
    return item.memory


def found(memline):
    return [each.text for each in memline.search("lithium") if "lithium" in each.text]


def test_it_leaves_recall_and_search_and_the_request_is_no_memory(memline, retracted):
    assert memline.recall("lithium") == memline.recall("lithium", as_of="2026-03-15") == found(memline) == []
    kept = [each.text for name in ("c1", "later") for each in memline.conversation(name).messages]
    assert OTHER in kept
    assert "lithium" not in " ".join(kept)
    listed = {each.content: each.status for each in memline.memories(status=None)}
    assert listed == {SAID: "retracted", OTHER: "active"}


@sqlite_only
def test_restoring_brings_it_back_to_both(memline, retracted):
    memline.restore(retracted.id)

    assert contents(memline.recall("lithium")) == [SAID]
    assert SAID in found(memline)
    assert memline.review_list() == []


@sqlite_only
def test_erasing_it_erases_the_request_too(database, claude, clock, open_memline):
    memline = open_memline(clock=clock, keep_history=False)
    ingest(memline, REQUEST, chat(SAID))

    erasure = memline.forget(memline.review_list()[0].memory.id)
    ingest(memline, REQUEST, chat(SAID))

    assert (erasure.memories, erasure.remaining) == (1, [])
    assert "lithium" not in everything_stored(memline)


@sqlite_only
def test_forgetting_the_conversation_with_the_request_revives_nothing(memline, retracted):
    memline.forget_conversation("later")

    assert contents(memline.memories()) == [OTHER]


@sqlite_only
def test_a_model_cannot_bring_it_back_in_other_words(memline, retracted):
    assert memline.remember("The user takes lithium", by_model=True).status == "retracted"


@sqlite_only
def test_the_judge_finds_it_in_other_words(memline, claude):
    memline.remember("I am out of work", at="2026-01-01")
    claude.judge = lambda *pair: "repeats"

    ingest(memline, chat("Forget that I'm unemployed."))

    assert memline.memories() == []


@sqlite_only
def test_no_longer_true_means_what_the_assistant_has_just_recalled(memline):
    ingest(memline, chat(SAID, OTHER))
    turns = [
        ("assistant", "Since you keep three beehives, plant clover."),
        ("user", "That is no longer true."),
    ]

    ingest(memline, {"messages": [{"role": role, "content": text} for role, text in turns]})

    assert contents(memline.memories()) == [SAID]


@pytest.mark.parametrize("drained", [True, False], ids=["after it was read", "while it waits"])
@pytest.mark.parametrize(("edit", "left"), [("I take melatonin every night.", 2), ("Hello.", 1)])
def test_an_edited_message_replaces_its_earlier_version(memline, drained, edit, left):
    memline.publish(chat(SAID, OTHER))
    if drained:
        memline.drain()

    ingest(memline, chat(edit, OTHER))
    ingest(memline, chat(SAID, OTHER))

    assert set(contents(memline.memories(status=None))) == {*[OTHER, edit][:left]}


@sqlite_only
def test_a_request_that_is_off_the_record_retracts_and_leaves_none_of_its_words(memline):
    ingest(memline, chat(SAID, OTHER))
    request = chat(
        "Please don't remember that I take lithium, it embarrasses me.", id="later", at="2026-04-01"
    )

    ingest(memline, request)
    events = memline.status().events
    ingest(memline, request)

    assert (contents(memline.memories()), memline.status().events) == ([OTHER], events)
    assert "embarrass" not in everything_stored(memline)


@sqlite_only
def test_dropping_an_instruction_does_not_hide_its_topic_from_history(memline, claude):
    claude.extract = lambda turns: []
    ingest(memline, chat("Why do the tests hang?"))

    ingest(memline, chat("Forget what I said about the tests.", id="later", at="2026-04-01"))

    assert "Why do the tests hang?" in [each.text for each in memline.search("tests hang")]
