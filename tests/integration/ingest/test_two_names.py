"""News of someone by name bears on what is known of them by role."""

import pytest

from tests.support.chats import chat, contents, ingest, same_start_replaces
from tests.support.servers import sqlite_only

SAID = ["Ines is my sister.", "My sister lives in Lyon.", "Ines lives in Oslo."]


@sqlite_only
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0)])
def test_an_introduction_joins_two_statements_whenever_it_arrives(database, claude, open_memline, order):
    claude.judge = same_start_replaces
    memline = open_memline()

    for n in order:
        ingest(memline, chat(SAID[n], id=f"c{n}", at=f"2026-03-0{n + 1}T10:00:00Z"))

    assert set(contents(memline.memories())) == {SAID[0], SAID[2]}
