"""A store that the first release wrote opens as it was. `released/` holds its dump, and what it listed."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.chats import contents

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def upgraded(home, claude, clock, open_memline):
    home.mkdir()
    with closing(sqlite3.connect(home / "memline.db")) as store:
        store.executescript((RELEASED / "timeline.sql").read_text("utf-8"))
    return open_memline(clock=clock)


def described(memory):
    sources = [
        [s.conversation_id, s.message_id, s.said_at.isoformat(), s.quote, s.origin] for s in memory.sources
    ]
    names = ("id", "content", "type", "status", "superseded_by")
    return {name: getattr(memory, name) for name in names} | {"sources": sources}


def test_every_memory_id_status_and_source_is_as_it_was(upgraded):
    listed = [json.loads(line) for line in (RELEASED / "timeline.jsonl").read_text("utf-8").splitlines()]

    assert [described(memory) for memory in upgraded.memories(status=None)] == listed
    [old] = upgraded.memories(status="superseded")
    assert old.superseded_at == upgraded.get(old.superseded_by).said_at


def test_a_general_claim_that_it_had_merged_away_outlives_its_refinement(upgraded, claude):
    claude.judge = lambda *pair: "replaces" if all("EpiPen" in each for each in pair) else "coexists"
    [merged] = [each for each in upgraded.memories() if "EpiPen" in each.content]

    upgraded.remember("I no longer carry an EpiPen.")

    assert upgraded.get(merged.id).status == "superseded"
    assert "I am allergic to peanuts." in contents(upgraded.memories())


def test_its_merges_can_be_undone(upgraded):
    [merged] = [each for each in upgraded.memories() if "bee" in each.content]

    assert contents(upgraded.unmerge(merged.id)) == ["I keep three beehives.", "I am a beekeeper."]
