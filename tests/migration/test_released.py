"""A store and an export that the first release made from `released/chats.jsonl`.

Before they were written out, the allergy, the conversation `move` and the project `orchard` were forgotten.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.chats import contents, everything_stored, kept

RELEASED = Path(__file__).with_name("released")


def check_that_a_backfill_fills_in_history(memline, claude):
    assert contents(memline.recall("which database?")) == ["We use PostgreSQL for the shop."]
    assert memline.conversations() == []

    summary = memline.backfill(RELEASED / "chats.jsonl", confirm=lambda plan: pytest.fail("it is free"))

    assert (summary.new_messages, summary.messages_kept, claude.requests) == (0, 10, [])
    assert memline.search("mock socket")[0].text.endswith("The mock socket was never closed.")
    assert kept(memline, "diet")[2:] == [
        "How long does rice keep?",
        "Cooked rice keeps for a day in the fridge.",
    ]
    assert kept(memline, "lunch-after")[1] == "[forgotten] The ramen is good."
    stored = everything_stored(memline)
    assert [word for word in ("nuts", "allerg", "tromsø", "quince") if word in stored.lower()] == []
    assert memline.backfill(RELEASED / "chats.jsonl").messages_kept == 0


def test_a_released_store_gains_history_without_what_it_had_forgotten(home, claude, open_memline):
    home.mkdir()
    with closing(sqlite3.connect(home / "memline.db")) as store:
        store.executescript((RELEASED / "store.sql").read_text("utf-8"))

    check_that_a_backfill_fills_in_history(open_memline(), claude)


def test_a_released_export_gains_history_without_what_it_had_forgotten(memline, claude):
    memline.load(RELEASED / "export.jsonl")

    check_that_a_backfill_fills_in_history(memline, claude)
