"""A person's new words count as said now, and one that cannot be made changes nothing."""

import pytest

from memline import InvalidInputError, NotFoundError
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.rereading import publish_again
from tests.support.servers import sqlite_only

A, B, C = (f"Our database is {name}." for name in ("PostgreSQL", "MySQL", "MariaDB"))


@pytest.fixture
def reversal(memline, claude):
    claude.judge = same_start_replaces
    return memline.remember(A, at="2026-01-01"), memline.remember(B, at="2026-03-01")


def test_an_edit_is_what_is_recalled_and_the_old_words_stay_in_the_history(memline):
    old = memline.remember("I keep bees", tags=["hobby"], type="preference", confidence=0.55)

    new = memline.edit(old.id[:6], content="I sail a small boat. PASSWORD=hunter2hunter2")

    assert (new.id, new.type, new.tags, new.confidence) == (old.id, "preference", ["hobby"], 1)
    assert [source.origin for source in new.sources] == ["edit", "remember"]
    assert contents(memline.recall("sailing")) == [new.content]
    assert memline.recall("bees", keywords_only=True) == []
    history = [(change.action, change.actor, change.wording) for change in memline.history(old.id)]
    assert history == [("added", "write", "I keep bees"), ("edited", "person", new.content)]
    assert "hunter2" not in everything_stored(memline)


@sqlite_only
def test_type_tags_and_reason_change_without_the_text(memline):
    old = memline.remember(A, type="decision", tags=["db", "infra"])

    new = memline.edit(old.id, type="fact", tags=["#Storage"], reason="It has JSONB")

    assert (new.content, new.type, new.tags, new.reason) == (A, "fact", ["storage"], "It has JSONB")
    assert memline.edit(old.id, reason="", tags=[]).reason is None
    assert memline.get(old.id).tags == []


@sqlite_only
def test_an_edit_that_changes_nothing_does_not_revive(memline, reversal):
    before = everything_stored(memline)

    assert memline.edit(reversal[0].id, content=A, type="fact", tags=[]).status == "superseded"
    assert everything_stored(memline) == before


@sqlite_only
@pytest.mark.parametrize(
    "change", [{"tags": ["db"]}, {"type": "decision"}, {"content": "Our databse is PostgreSQL"}]
)
def test_a_new_tag_type_or_spelling_is_not_saying_it_again(memline, reversal, change):
    edited = memline.edit(reversal[0].id, **change)

    assert (edited.status, edited.sources) == ("superseded", reversal[0].sources)
    assert {name: getattr(edited, name) for name in change} == change
    assert contents(memline.memories()) == [B]


@sqlite_only
def test_other_words_drop_the_old_reason_and_a_respelling_keeps_it(memline):
    memory = memline.edit(memline.remember("We stroe orders in Mongo").id, reason="It needs no schema")

    assert memline.edit(memory.id, content="We store orders in Mongo").reason == "It needs no schema"
    assert memline.edit(memory.id, content="We store orders in MySQL").reason is None


def test_unmerging_a_persons_merge_gives_back_both_memories_as_they_stood(memline, reversal):
    old, new = (memline.get(each.id) for each in reversal)
    memline.merge(old.id, new.id)

    assert memline.unmerge(old.id) == [old, new]


@sqlite_only
def test_a_judges_merge_is_undone_for_good_and_later_news_reaches_only_its_own_part(memline, claude):
    elder, younger, cousin = (
        f"My {who} is a doctor" for who in ("elder brother", "little brother", "cousin")
    )
    claude.judge = lambda *pair: "repeats"
    for month, text in enumerate((elder, younger, cousin), 1):
        memline.remember(text, at=f"2026-0{month}-01")
    claude.judge = lambda *pair: (
        "repeats" if "quit" not in pair[1] else "replaces" if "cousin" in pair[0] else "coexists"
    )
    memline.remember("My cousin quit medicine")

    parts = memline.unmerge(memline.memories(status="superseded")[0].id)

    assert [(each.content, each.status) for each in parts] == [
        (elder, "active"),
        (younger, "active"),
        (cousin, "superseded"),
    ]
    with pytest.raises(InvalidInputError):
        memline.unmerge(parts[0].id)


@sqlite_only
def test_edited_text_supersedes_a_neighbour_like_any_statement(memline, claude):
    claude.judge = same_start_replaces
    bees, database = memline.remember("I keep bees", at="2026-01-01"), memline.remember(A, at="2026-02-01")

    memline.edit(bees.id, content=B)

    assert memline.get(database.id).superseded_by == bees.id


@sqlite_only
def test_a_verdict_on_the_old_words_does_not_bind_the_new_ones(memline, reversal):
    memline.edit(reversal[0].id, content="I keep bees")

    assert set(contents(memline.memories())) == {B, "I keep bees"}
    assert contents(memline.recall("database", as_of="2026-04-01")) == [B]


@sqlite_only
def test_editing_the_successor_does_not_revive_what_it_replaced(memline, clock, reversal):
    memline.edit(reversal[1].id, content="I keep bees")
    assert contents(memline.memories()) == ["I keep bees"]

    clock.advance(days=1)
    memline.remember(A)
    assert set(contents(memline.memories())) == {A, "I keep bees"}


def test_an_edit_into_another_memorys_words_merges_them(memline, reversal):
    merged = memline.edit(reversal[1].id, content=A.upper())

    assert (merged.content, merged.status, len(merged.sources)) == (A.upper(), "active", 3)
    assert [each.id for each in memline.memories(status=None)] == [memline.get(reversal[0].id).id]
    assert memline.remember(A).id == merged.id


@sqlite_only
def test_words_that_were_edited_away_are_a_new_statement_when_said_again(memline):
    first = memline.edit(memline.remember(A).id, content="I keep bees")

    assert memline.remember(A, at="2026-02-01").id != first.id


@sqlite_only
def test_an_edit_does_not_swallow_a_statement_that_says_more(memline, claude):
    claude.judge = lambda earlier, later: "refines" if "dog" in earlier and "dog" in later else "coexists"
    specific = memline.remember("I have a dog named Rex")

    memline.edit(memline.remember("I have a cat").id, content="I have a dog")

    assert memline.get(specific.id).content == "I have a dog named Rex"


@sqlite_only
def test_reading_the_history_again_does_not_undo_an_edit(memline):
    ingest(memline, chat(A))
    memline.edit(memline.memories()[0].id, content=B)

    publish_again(memline, chat(A))
    memline.drain()

    assert contents(memline.memories(status=None)) == [B]


def test_an_edit_stands_while_the_judge_is_away_and_is_compared_later(memline, claude, clock):
    claude.judge = same_start_replaces
    bees = memline.remember("I keep bees", at="2026-01-01")
    memline.remember(A, at="2026-02-01")
    claude.fault = lambda body: 401

    assert memline.edit(bees.id, content=B).content == B

    claude.fault = lambda body: None
    clock.advance(hours=1)
    memline.drain()
    assert contents(memline.memories()) == [B]


@sqlite_only
def test_restoring_supersedes_even_a_rival_dated_in_the_future(memline, claude, reversal):
    memline.remember(C, at="2030-01-01")

    restored = memline.restore(reversal[0].id)

    assert (restored.status, contents(memline.memories())) == ("active", [A])
    assert "restored" in [change.action for change in memline.history(restored.id)]


def test_an_expired_memory_can_be_pinned_restored_or_promoted(memline, clock):
    texts = ("I am in Lisbon", "The build is red", "Use the blue theme")
    pinned, restored, promoted = (memline.remember(text, type="temporary").id for text in texts)
    clock.advance(days=8)

    changed = [memline.pin(pinned), memline.restore(restored), memline.promote(promoted)]

    assert [(each.status, each.type) for each in changed] == [
        ("active", "temporary"),
        ("active", "temporary"),
        ("active", "decision"),
    ]
    clock.advance(days=8)
    assert memline.pin(pinned, pinned=False).status == "expired"
    assert contents(memline.memories()) == ["Use the blue theme"]


@sqlite_only
def test_a_promoted_memory_supersedes_by_the_verdict_it_already_had(memline, claude):
    claude.judge = same_start_replaces
    memline.remember(A, at="2026-01-01")
    passing = memline.remember(B, type="temporary")
    assert len(memline.memories()) == 2

    memline.promote(passing.id)

    assert contents(memline.memories()) == [B]


@pytest.mark.parametrize("other_was_edited", [False, True])
def test_merging_keeps_the_first_ones_words_and_both_ids(memline, other_was_edited):
    kept, other = memline.remember("I keep bees", at="2026-01-01"), memline.remember("I am a beekeeper")
    if other_was_edited:
        memline.edit(other.id, content="I am a keen beekeeper")

    merged = memline.merge(kept.id, other.id)

    assert memline.memories(status=None) == [merged] == [memline.get(other.id)]
    assert merged.content == "I keep bees"
    assert "I am a beekeeper" in [source.quote for source in merged.sources]


@sqlite_only
def test_an_impossible_change_is_refused_and_changes_nothing(memline):
    own, elsewhere = memline.remember(A).id, memline.remember("Tabs, not spaces", project="shop").id
    before = everything_stored(memline)

    for change in (
        lambda: memline.edit(own),
        lambda: memline.edit(own, content="  "),
        lambda: memline.edit(own, content="x" * 3000),
        lambda: memline.edit(own, content=B, type="rumour"),
        lambda: memline.promote(own),
        lambda: memline.restore(own),
        lambda: memline.merge(own, own[:6]),
        lambda: memline.merge(own, elsewhere),
    ):
        with pytest.raises(InvalidInputError):
            change()
    assert everything_stored(memline) == before


@pytest.mark.parametrize("other", ["*", "%", "' OR 1=1"])
def test_naming_another_user_finds_nothing_and_ownership_never_changes(memline, other):
    own, theirs = memline.remember(A).id, memline.remember(B, user=other).id
    before = everything_stored(memline)

    for change in (
        lambda: memline.edit(own, content=C, user=other),
        lambda: memline.pin(own, user=other),
        lambda: memline.promote(own, user=other),
        lambda: memline.restore(own, user=other),
        lambda: memline.merge(theirs, own, user=other),
        lambda: memline.forget([theirs, own], user=other),
        lambda: memline.pin(own, user="nobody"),
    ):
        with pytest.raises(NotFoundError):
            change()
    assert everything_stored(memline) == before
