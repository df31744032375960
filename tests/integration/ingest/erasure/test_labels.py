"""Titles, hand-offs and metadata hold nothing that the conversation itself may not."""

import pytest

from tests.support.chats import contents, everything_stored, ingest, talk
from tests.support.servers import sqlite_only

SORTING = ("How do I sort a list?", "Call sorted on the list, which returns a new one.")
WARFARIN = "I take warfarin every day."


def later_part(**fields):
    event = talk("", "", *SORTING, **fields)
    return event | {"messages": event["messages"][2:]}


@sqlite_only
def test_a_private_passage_without_a_reply_withholds_the_title(memline):
    memline.publish(talk("Draft a letter. <private>I have gout.</private>", title="Letter about gout"))
    assert "gout" not in everything_stored(memline)


@sqlite_only
@pytest.mark.parametrize("forgotten", [False, True])
def test_a_later_part_does_not_bring_the_title_of_what_is_gone(memline, forgotten):
    request = "" if forgotten else " Don't remember this."
    memline.publish(talk(f"I have gout.{request}", "Noted.", title="On gout"))
    if forgotten:
        memline.forget_conversation("c1")
    memline.publish(later_part(title="On gout"))
    assert "gout" not in everything_stored(memline)


@sqlite_only
def test_metadata_repeats_no_secret_and_nothing_off_the_record(memline):
    said = ("My password is Zx9!kq77Lm", "Noted.", "I owe the bank money. Don't remember this.", "Fine.")
    memline.publish(
        talk(*said, metadata={"note": ["try Zx9!kq77Lm"], "start": "I owe the bank…", "a": "bank"})
    )
    assert memline.conversation("c1").metadata == {
        "note": ["try [redacted]"],
        "start": "[redacted]",
        "a": "bank",
    }


def test_a_forgotten_memory_leaves_the_metadata_for_good(memline):
    metadata = {"start": WARFARIN, "plan": "the team plan"}
    ingest(memline, talk(WARFARIN, "Noted.", metadata=metadata))
    memline.forget(memline.memories()[0].id)
    memline.publish(talk(WARFARIN, "Noted.", *SORTING, metadata=metadata))
    assert "warfarin" not in everything_stored(memline)
    assert memline.conversation("c1").metadata == {"start": "[forgotten]", "plan": "the team plan"}


def test_what_is_taken_back_leaves_titles_and_metadata(keyless):
    ingest(keyless, talk(WARFARIN, "Noted.", *SORTING, title="Warfarin doses", metadata={"start": WARFARIN}))
    ingest(keyless, talk("Please forget that I take warfarin.", "Done.", id="c2", at="2026-04-01"))
    found = keyless.search("sort a list", keywords_only=True)
    assert found
    assert "warfarin" not in str([found, keyless.conversations(), keyless.context("")]).lower()


@pytest.mark.parametrize("together", [True, False])
def test_a_request_off_the_record_reaches_a_statement_that_is_still_queued(keyless, together):
    said = ("I am allergic to shellfish and I live in Leeds.", "Noted.", *SORTING)
    request = ("Please don't remember that I am allergic to shellfish.", "Fine.")
    events = [talk(*said, *request)] if together else [talk(*said), talk(*request, id="c2", at="2026-04-01")]
    ingest(keyless, *events, *events)
    assert contents(keyless.memories()) == ["I live in Leeds."]
    assert "shellfish" not in str(keyless.search("shellfish", keywords_only=True))

    before = everything_stored(keyless)
    for event in events:
        keyless.publish(event)
    assert everything_stored(keyless) == before
