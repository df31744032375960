"""Some memories come with every request, whatever it is about."""

import pytest

from memline import InvalidInputError
from memline.store.tables.memories import memories
from memline.text.tokens import estimate_tokens
from tests.support.chats import chat, contents, ingest, same_start_replaces
from tests.support.commands import run, run_json
from tests.support.inside import writing

ALLERGY = "I am allergic to sesame."
UNRELATED = "Suggest a dressing for this salad"


@pytest.fixture
def memline(claude, clock, open_memline):
    """On SQLite only. Tests of SQL ask for `database` first."""
    return open_memline(clock=clock)


def test_importance_and_not_recency_decides_what_fits_in_its_share(database, memline):
    memline.remember(ALLERGY, at="2020-01-01")
    memline.remember("Call me Bex.", at="2020-01-02")
    ingest(memline, chat(*(f"Never deploy service {n} by hand." for n in range(14)), "I keep two goats."))

    profile = contents(memline.profile())
    system = memline.context(UNRELATED, budget=400).system

    assert (profile[:2], len(profile)) == ([ALLERGY, "Call me Bex."], 13)
    assert f"Profile:\n- {ALLERGY} (2020-01-01)\n- Call me Bex." in system
    assert estimate_tokens(system[system.index("Profile:") : system.index("\nThis is meant")]) <= 100
    assert memline.context(UNRELATED, profile=False).system == ""
    assert memline.profile(user="someone else") == []


def test_a_conversation_gets_it_once_and_the_rest_does_not_trickle_in(memline):
    ingest(memline, chat(ALLERGY, *(f"Never deploy service {n} by hand." for n in range(10))))
    start = memline.context(UNRELATED)

    assert 1 < len(start.memory_ids) < 11
    assert memline.context(UNRELATED, budget=400, exclude=start.memory_ids).system == ""


def test_a_projects_rule_stays_inside_it_and_a_reversed_fact_leaves(memline, claude):
    claude.judge = same_start_replaces
    memline.remember("I live in Tartu.", at="2025-01-01")
    memline.remember("I live in Riga.")
    memline.remember("Never push to main.", project="shop")

    assert contents(memline.profile(project="shop")) == ["I live in Riga.", "Never push to main."]
    assert contents(memline.profile(project="blog")) == contents(memline.profile()) == ["I live in Riga."]
    with pytest.raises(InvalidInputError, match="superseded"):
        memline.add_to_profile(memline.memories(status="superseded")[0].id)


def test_a_persons_choice_outlasts_repeats_and_an_export(memline, open_memline, tmp_path):
    allergy, goats = memline.remember(ALLERGY), memline.remember("I keep two goats.")

    memline.add_to_profile(goats.id)
    memline.remove_from_profile(allergy.id)
    ingest(memline, chat(ALLERGY))
    memline.export(tmp_path / "export.jsonl")
    other = open_memline(home=tmp_path / "other")
    other.load(tmp_path / "export.jsonl")

    assert contents(memline.profile()) == contents(other.profile()) == [goats.content]
    assert contents(memline.recall("sesame")) == [ALLERGY]


@pytest.mark.parametrize("question", ["What do you know about me?", "你对我了解多少？"])
def test_asking_what_is_known_gets_the_profile_and_more(memline, question):
    memline.remember(ALLERGY)
    memline.remember("I keep two goats.")

    system = memline.context(question).system

    assert (system.count(ALLERGY), system.count("goats")) == (1, 1)
    assert contents(memline.recall(question))[0] == ALLERGY


def test_an_overview_gives_nothing_twice_and_a_projects_own_first(memline):
    memline.remember("Never push to main.", type="preference", project="shop")
    memline.remember("We use Ruff.", type="decision", project="shop", at="2025-01-01")
    for text, type in (
        ("We use Ruff.", "decision"),
        ("I like sour beer.", "preference"),
        ("I own a canoe.", "fact"),
    ):
        memline.remember(text, type=type)

    system = memline.context(project="shop").system

    assert [system.count(each) for each in ("Never push", "Ruff", "beer", "canoe")] == [1, 1, 1, 0]
    assert "beer" not in memline.context(project="shop", budget=estimate_tokens(system) - 1).system


def test_memories_from_before_there_was_a_profile_are_rated_as_they_come_in(memline, open_memline, tmp_path):
    memline.remember(ALLERGY)
    with writing(memline) as connection:
        connection.execute(memories.update().values(importance=None))
    memline.export(tmp_path / "export.jsonl")
    other = open_memline(home=tmp_path / "other")

    other.load(tmp_path / "export.jsonl")

    assert contents(other.profile()) == [ALLERGY]


def test_the_command_shows_adds_and_removes(memline):
    assert "is empty" in run("profile").stderr
    allergy, goats = memline.remember(ALLERGY), memline.remember("I keep two goats.")

    assert ALLERGY in run("profile").stdout
    changed = run_json("profile", "--add", goats.id[:6], "--remove", allergy.id)
    assert [each["id"] for each in changed] == [goats.id]
