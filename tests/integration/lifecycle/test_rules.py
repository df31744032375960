"""Each rule applies at its boundary and not a moment before, and spares what is pinned."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from memline import InvalidInputError
from memline.store.memories import overdue
from memline.store.tables.memories import memories as table
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.inside import runtime_of
from tests.support.lifecycle import MOMENT, counts, pin, stored_status, summaries
from tests.support.servers import sqlite_only

DECISION, PASSING, DOUBTFUL = "We ship on Tuesdays.", "The build is red.", "Perhaps I like kayaks."


def test_a_temporary_memory_expires_seven_days_after_it_was_last_said(memline, clock):
    memory = memline.remember(PASSING, type="temporary")
    clock.advance(days=3)
    memline.remember(PASSING, type="temporary")
    due = clock.now + timedelta(days=7)

    assert counts(memline.maintain(due - MOMENT)) == {}
    assert stored_status(memline, memory) == "active"
    assert counts(memline.maintain(due.isoformat())) == {"expired": 1}
    assert stored_status(memline, memory) == "expired"
    assert (memline.history(memory.id)[-1].action, memline.history(memory.id)[-1].actor) == (
        "expired",
        "maintain",
    )


def test_an_old_decision_becomes_a_fact_with_its_reason_until_it_is_said_again(memline, claude, clock):
    claude.extract = lambda turns: [{"content": DECISION, "type": "decision", "reason": "Mondays are busy"}]
    ingest(memline, chat(DECISION, at=clock.now.isoformat()))
    clock.now += timedelta(days=90) - MOMENT
    memline.maintain()
    assert memline.memories()[0].type == "decision"

    clock.now += MOMENT
    assert counts(memline.maintain(), "downgrade") == {"downgraded": 1}
    [hit] = memline.recall("when do we ship?", types=["fact"])
    assert (hit.memory.type, hit.memory.reason) == ("fact", "Mondays are busy")
    assert memline.history(hit.memory.id)[-1].action == "downgraded"

    assert memline.remember(DECISION, type="decision").type == "decision"
    assert counts(memline.maintain(), "downgrade") == {}


def test_an_old_decision_is_archived_by_setting_until_it_is_said_again(database, claude, clock, open_memline):
    memline = open_memline(clock=clock, old_decisions="archive", decision_days=10)
    memory = memline.remember(DECISION, type="decision")
    clock.now += timedelta(days=10) - MOMENT
    assert counts(memline.maintain(), "downgrade") == {}

    clock.now += MOMENT
    assert counts(memline.maintain(), "downgrade") == {"archived": 1}
    assert (memline.get(memory.id).status, memline.get(memory.id).type) == ("archived", "decision")
    assert memline.recall("when do we ship?") == []
    assert contents(memline.recall("when do we ship?", as_of=clock.now - timedelta(days=1))) == [DECISION]
    assert memline.remember(DECISION, type="decision").status == "active"


def test_pruning_counts_from_storing_and_spares_a_confidence_of_one_half(memline, clock):
    memline.remember(DOUBTFUL, confidence=0.49, at="2020-01-01")
    memline.remember("I may own a tent.", confidence=0.5, at="2020-01-01")
    due = clock.now + timedelta(days=30)

    assert counts(memline.maintain(due - MOMENT), "prune") == {}
    assert counts(memline.maintain(due), "prune") == {"pruned": 1}
    assert contents(memline.memories(status=None)) == ["I may own a tent."]
    assert "kayak" not in everything_stored(memline)
    assert memline.remember(DOUBTFUL, at="2020-01-01").status == "active"


def test_retrieval_puts_pruning_off(memline, clock):
    memline.remember(DOUBTFUL, confidence=0.3)
    clock.advance(days=20)
    assert memline.recall("kayaks", min_confidence=0)
    due = clock.now + timedelta(days=30)

    assert counts(memline.maintain(due - MOMENT), "prune") == {}
    assert counts(memline.maintain(due), "prune") == {"pruned": 1}


def test_a_superseded_decision_stays_what_it_was(memline, claude, clock):
    claude.judge = same_start_replaces
    memline.remember(DECISION, type="decision", at="2025-01-01")
    memline.remember("We ship on Fridays.", type="decision", at="2025-02-01")

    memline.maintain()

    found = [(each.type, each.status) for each in memline.memories(status=None)]
    assert found == [("fact", "active"), ("decision", "superseded")]


def one_of_each(memline, **options):
    return [
        memline.remember(PASSING, type="temporary", **options),
        memline.remember(DECISION, type="decision", **options),
        memline.remember(DOUBTFUL, confidence=0.2, **options),
    ]


def test_pinned_memories_are_exempt(memline, clock):
    for memory in one_of_each(memline):
        pin(memline, memory)
    before = memline.memories()
    clock.advance(days=1000)

    memline.maintain()

    assert memline.memories() == before
    assert len(before) == 3


def test_a_dry_run_changes_nothing_and_foretells_a_run_that_need_not_be_repeated(memline, clock):
    for user in ("ann", "bo"):
        one_of_each(memline, user=user)
    later, before = clock.now + timedelta(days=90), everything_stored(memline)
    expected = {"expired": 2, "downgraded": 2, "pruned": 2}

    assert counts(memline.maintain(later, dry_run=True), "expire", "downgrade", "prune") == expected
    assert everything_stored(memline) == before
    assert counts(memline.maintain(later), "expire", "downgrade", "prune") == expected
    after = everything_stored(memline)
    assert counts(memline.maintain(later), "expire", "downgrade", "prune") == {}
    assert sorted(everything_stored(memline).split("\n")) == sorted(after.split("\n"))


@pytest.mark.parametrize("change", ["pinned", "said again"])
def test_a_memory_that_changes_after_it_was_found_due_is_left_alone(memline, clock, monkeypatch, change):
    memories = one_of_each(memline)
    clock.advance(days=100)
    due = {"default": [memory.id for memory in memories]}
    for memory in memories:
        if change == "pinned":
            pin(memline, memory)
        else:
            memline.remember(memory.content, type=memory.type)
    monkeypatch.setattr(overdue, "ids_by_user", lambda *_: due)

    assert counts(memline.maintain(), "expire", "downgrade", "prune") == {}
    assert sorted(each.type for each in memline.memories()) == ["decision", "fact", "temporary"]


@pytest.mark.parametrize("old_decisions", ["downgrade", "archive"])
def test_ageing_in_bulk_leaves_what_the_editor_would(database, claude, clock, open_memline, old_decisions):
    memline = open_memline(clock=clock, old_decisions=old_decisions, summary_threshold=1)
    memories = one_of_each(memline, tags=["work"])[:2]
    memories.append(memline.remember("I keep three beehives.", tags=["work"]))
    memline.maintain()
    clock.advance(days=90)

    memline.maintain_due()

    [(text, _)] = summaries(memline).values() or [(None, None)]
    assert (text is None) == (old_decisions == "archive")
    with runtime_of(memline).editing("default", actor="person") as editor:
        columns = select(*table.c["type", "status"]).order_by(table.c.id)
        stored = editor.connection.execute(columns).all()
        records = editor.open(sorted(each.id for each in memories))
        editor.save()
    assert stored == [(record.type, record.status) for record in records]
    assert [len(memline.history(each.id)) for each in memories] == [2, 2, 1]


@sqlite_only
def test_draining_runs_no_rule(memline):
    memline.remember(DECISION, type="decision", at="2020-01-01")

    ingest(memline, chat("I keep three beehives."))

    assert memline.memories(types=["decision"])


def test_a_time_that_cannot_be_read_is_refused(keyless):
    with pytest.raises(InvalidInputError, match="is not a time"):
        keyless.maintain("next week")
