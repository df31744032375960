"""The review list is short, ranked and fresh, and an answer settles its question."""

from datetime import timedelta

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from memline import InvalidInputError, NotFoundError
from memline.cli import review
from memline.domain.records import LinkKind
from memline.store.memories import review_queue
from memline.store.memories.review_queue import Criteria
from memline.store.tables.memories import memories
from memline.text.clock import UNDATED
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.inside import runtime_of, writing
from tests.support.lifecycle import MOMENT, counts, pin
from tests.support.servers import sqlite_only

OLD, NEW = "My editor is Vim.", "My editor is Helix."


def unsure_pair(memline, older=None, newer=None):
    pair = [
        memline.remember(OLD, at="2026-01-01", **older or {}),
        memline.remember(NEW, at="2026-02-01", **newer or {}),
    ]
    with runtime_of(memline).editing("default", actor="write") as editor:
        editor.link(*editor.open(each.id for each in pair), LinkKind.UNSURE, None)
        editor.save()
    return pair


def listed(memline, **options):
    return [(item.reason, item.memory.content) for item in memline.review_list(**options)]


def test_a_fact_comes_up_ninety_days_after_it_was_stored_or_reviewed(memline, clock):
    memory = memline.remember("I keep bees.", at="2020-01-01")
    for _ in range(2):
        clock.now += timedelta(days=90) - MOMENT
        assert listed(memline) == []
        clock.now += MOMENT
        assert listed(memline) == [("stale", "I keep bees.")]
        assert memline.confirm(memory.id[:6]) == memory
    assert (memline.history(memory.id)[-1].action, memline.history(memory.id)[-1].actor) == (
        "confirmed",
        "person",
    )


def test_pairs_come_first_then_doubts_then_stale_memories_in_use(memline, clock):
    unsure_pair(memline)
    for text, confidence in [("Ash.", 0.49), ("Beech.", 0.5), ("Cedar.", 0.6), ("Elm.", 0.61)]:
        memline.remember(text, confidence=confidence)
    memline.remember("I keep bees.", type="preference")
    memline.remember("We ship on Tuesdays.", type="decision")
    memline.remember("The build is red.", type="temporary", confidence=0.55)
    pin(memline, memline.remember("I live in Porto."))
    memline.remember("Elsewhere.", project="other", confidence=0.55)
    memline.remember("Somebody else's.", user="bo", confidence=0.55)
    memline.recall("bees", limit=1)
    clock.advance(days=90)

    expected = [
        ("unsure_pair", NEW),
        ("low_confidence", "Cedar."),
        ("low_confidence", "Beech."),
        ("stale", "I keep bees."),
        ("stale", "Elm."),
    ]
    assert listed(memline, project="shop") == expected
    assert listed(memline, project="shop", limit=4) == expected[:4]
    assert memline.review_list()[0].other.content == OLD
    assert counts(memline.maintain(dry_run=True), "review") == {
        "unsure_pair": 1,
        "low_confidence": 4,
        "stale": 4,
    }


@sqlite_only
def test_a_confirmed_doubt_is_recalled_and_replaces_what_it_contradicts(memline, claude):
    claude.judge = same_start_replaces
    memline.remember(OLD, at="2026-01-01")
    doubt = memline.remember(NEW, at="2026-02-01", confidence=0.55)
    assert contents(memline.recall("which editor?")) == [OLD]

    assert memline.confirm(doubt.id).sources == doubt.sources

    assert contents(memline.recall("which editor?")) == [NEW]
    assert listed(memline) == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [({}, {}), ({}, {"confidence": 0.55}), ({}, {"project": "shop"}), ({"project": "shop"}, {})],
    ids=["one scope", "doubtful", "a project's is newer", "a project's is older"],
)
@sqlite_only
def test_the_newer_replaces_the_older_whichever_is_named_first(memline, older, newer):
    old, new = unsure_pair(memline, older, newer)

    memline.resolve_pair(old.id, new.id, replaces=True)
    memline.resolve_pair(new.id, old.id, replaces=True)

    assert contents(memline.recall("which editor?", project="shop")) == [NEW]
    assert memline.get(old.id).status == ("active" if "project" in newer else "superseded")
    assert listed(memline) == []


def test_two_that_are_both_true_stay_so_whatever_a_judge_says_later(memline, claude):
    old, new = unsure_pair(memline)
    assert contents(memline.recall("which editor, vi?")) == [NEW, OLD]

    memline.resolve_pair(new.id, old.id, replaces=False)
    assert contents(memline.recall("which editor, vi?"))[0] == OLD
    claude.judge = lambda earlier, later: "repeats" if "Helix" in earlier else "replaces"
    memline.remember("Helix is my editor.")
    memline.remember(NEW)

    assert len(memline.memories()) == 2
    assert listed(memline) == []


def test_a_pinned_memory_is_not_called_into_question_by_a_newer_one(memline):
    old, new = unsure_pair(memline)
    pin(memline, new)
    assert listed(memline) == [("unsure_pair", NEW)]
    pin(memline, old)
    assert listed(memline) == []


@sqlite_only
def test_an_impossible_answer_names_the_cause_and_changes_nothing(memline):
    old, new = unsure_pair(memline, {"project": "shop"}, {"type": "temporary", "confidence": 0.55})
    other = memline.remember("We use tabs.", project="blog")
    before = everything_stored(memline)

    for ids, cause in [((old, new), "promote"), ((old, old), "same memory"), ((old, other), "projects")]:
        with pytest.raises(InvalidInputError, match=cause):
            memline.resolve_pair(*(each.id for each in ids), replaces=True)
    with pytest.raises(InvalidInputError, match="is expired"):
        memline.confirm(new.id)
    with pytest.raises(NotFoundError):
        memline.confirm(old.id, user="bo")
    with pytest.raises(InvalidInputError, match="limit"):
        memline.review_list(limit=0)
    assert everything_stored(memline) == before


def walk(memline, *typed):
    with CliRunner().isolation(input="".join(f"{line}\n" for line in typed)) as streams:
        review.walk(memline, memline.review_list(), user="default", project=None)
        return streams[0].getvalue().decode()


def test_a_person_walks_through_the_list(claude, clock, open_memline):
    memline = open_memline(clock=clock)
    unsure_pair(memline)
    for number, text in enumerate(["I keep bees.", "I own a tent.", "I play chess.", "I row.", "I sing."]):
        memline.remember(text, confidence=0.59 - number / 100)

    shown = walk(memline, "what?", "n", "k", "e", "I own a yurt.", "f", "n", "f", "y", "", "q")

    assert shown.endswith("Reviewed 4 of 6.\n")
    assert set(contents(memline.memories())) == {NEW, "I keep bees.", "I own a yurt.", "I row.", "I sing."}
    assert listed(memline) == [("low_confidence", "I row."), ("low_confidence", "I sing.")]


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        (["b"], {OLD, NEW}),
        (["f", "newer", "y"], {OLD}),
        (["e", "older", "My editor at work is Vim.", "b"], {"My editor at work is Vim.", NEW}),
    ],
)
def test_a_pair_can_be_kept_forgotten_or_edited(claude, clock, open_memline, typed, left):
    memline = open_memline(clock=clock)
    unsure_pair(memline)

    assert walk(memline, *typed).endswith("Reviewed 1 of 1.\n")
    assert (set(contents(memline.memories())), listed(memline)) == (left, [])


def test_forgetting_in_a_review_says_if_the_files_still_hold_the_text(claude, open_memline, monkeypatch):
    monkeypatch.setattr("memline.store.erasure.free_pages.wipe", lambda database: False)
    monkeypatch.setattr("memline.cli.forget.remark", (remarks := []).append)
    memline = open_memline()
    memline.remember("I keep bees.", confidence=0.55)

    walk(memline, "f", "y")

    assert "memline wipe" in remarks[0]


def test_a_retracted_memory_is_erased_or_restored_in_a_review(claude, clock, open_memline):
    memline = open_memline(clock=clock)
    ingest(memline, chat("I keep three beehives.", "I own a yellow tent."))
    for month, claim in ((4, "I keep beehives"), (5, "I own a tent")):
        ingest(memline, chat(f"Forget that {claim}.", id=claim, at=f"2026-0{month}-01"))

    walk(memline, "r", "f", "y")

    assert contents(memline.memories(status=None)) == ["I own a yellow tent."]
    assert listed(memline) == []


@sqlite_only
def test_the_work_of_listing_grows_only_in_step_with_the_store(memline):
    unsure_pair(memline)

    def steps_with(ids):
        with writing(memline) as connection:
            row = connection.execute(select(memories)).mappings().first()
            connection.execute(memories.insert(), [{**row, "id": f"{n:012x}"} for n in ids])
            steps = []
            connection.connection.set_progress_handler(lambda: steps.append(1), 100)
            criteria = Criteria(
                least_confidence=0, recalled_above=0.6, unreviewed_since=UNDATED, user="default"
            )
            assert len(review_queue.entries(connection, criteria)["unsure_pair"]) == 1
            connection.connection.set_progress_handler(None, 0)
        return len(steps)

    assert steps_with(range(100)) * 20 > steps_with(range(100, 1000))
