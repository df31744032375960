"""A general claim is kept apart from its refinement, and one person is known under two names."""

import itertools

import pytest

from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.servers import sqlite_only

DOG, REX = "I have a dog", "I have a dog called Rex"


@pytest.fixture
def refined(memline, claude):
    claude.judge = lambda *pair: "refines" if {*pair} == {DOG, REX} else "coexists"
    specific = memline.remember(REX, at="2026-01-01", type="decision")
    assert memline.remember(DOG, at="2026-02-01").id == specific.id
    return memline.memories(status="refined")[0], specific


def test_the_specific_memory_is_shown_with_both_sources_and_its_own_date(memline, refined):
    general, specific = refined

    [shown] = memline.memories()

    assert (shown.content, shown.said_at, general.refined_by) == (REX, specific.said_at, specific.id)
    assert [(source.quote, source.general) for source in shown.sources] == [(DOG, True), (REX, False)]
    assert [hit.memory for hit in memline.recall("dog")] == [shown]


@sqlite_only
def test_forgetting_a_memory_takes_every_source_that_it_showed(memline, refined):
    memline.forget(refined[1].id)

    assert "dog" not in everything_stored(memline)


@sqlite_only
def test_unmerging_shows_both(memline, refined):
    assert contents(memline.unmerge(refined[1].id)) == [REX, DOG]
    assert contents(memline.memories()) == [DOG, REX]


@sqlite_only
def test_the_general_claim_outlives_an_archived_refinement(memline, refined, open_memline, clock):
    open_memline(clock=clock, old_decisions="archive").maintain()

    assert contents(memline.memories()) == [DOG]


@sqlite_only
def test_a_model_neither_rewords_nor_replaces_the_user_until_a_person_agrees(memline, claude):
    own = memline.remember(DOG, at="2026-01-01")
    claude.judge = lambda *pair: (
        "replaces" if "no pets" in pair[1] and DOG in pair else "refines" if REX in pair[1] else "coexists"
    )
    memline.remember(REX, by_model=True, at="2026-02-01")
    denial = memline.remember("I have no pets", by_model=True)
    assert memline.get(own.id) == own

    [item] = memline.review_list()
    memline.resolve_pair(item.memory.id, item.other.id, replaces=True)

    assert memline.get(own.id).superseded_by == denial.id


@sqlite_only
def test_the_judge_is_given_each_wordings_own_date(memline, claude):
    claude.judge = lambda *pair: "repeats"
    memline.remember("I keep bees", at="2025-01-01")
    memline.remember("I am a beekeeper", at="2026-03-01")

    memline.remember("I sold my bees", at="2025-06-01")

    asked = claude.requests_for("judge")[-1]
    assert claude.pairs(asked) == [("I sold my bees", "I am a beekeeper")]
    assert "2026-03-01" in asked["messages"][0]["content"]


@sqlite_only
def test_news_of_a_person_by_name_replaces_what_was_said_of_them_by_role(memline, claude):
    people = {
        "The user's aunt lives in Cork.": "aunt",
        "Noor is the user's aunt.": "Noor",
        "Noor now lives in Sligo.": "Noor",
    }
    claude.extract = lambda turns: [{"content": turn.text, "person": people[turn.text]} for turn in turns]
    claude.judge = lambda *pair: (
        "replaces" if all(each.startswith("The user's aunt") for each in pair) else "coexists"
    )

    for user, order in enumerate(itertools.permutations(enumerate(people, 1))):
        for month, text in order:
            ingest(memline, chat(text, id=text, at=f"2026-0{month}-01", user=str(user)))

        assert contents(memline.memories(user=str(user), status="superseded")) == [next(iter(people))], order


def test_a_temporary_memory_lasts_until_the_date_that_it_names(memline, clock):
    memline.remember("My parents are coming on 20 July", type="temporary")

    clock.advance(days=19)
    memline.maintain()
    assert len(memline.memories()) == len(memline.recall("parents")) == 1

    clock.advance(days=2)
    assert memline.memories() == memline.recall("parents") == []
    assert memline.maintain().jobs["expire"].counts == {"expired": 1}
