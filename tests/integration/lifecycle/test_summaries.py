"""A crowded tag gets one summary, which never outlives or misquotes its members."""

import pytest

from memline.lifecycle import summaries as summarising
from tests.support.chats import everything_stored, same_start_replaces
from tests.support.fake_claude_answers import rows
from tests.support.inside import has_loaded_a_model
from tests.support.lifecycle import counts, job_states, pin, summaries
from tests.support.servers import sqlite_only

GARDEN = ("default", "", "garden")


@pytest.fixture
def memline(database, claude, clock, open_memline):
    return open_memline(clock=clock, summary_threshold=2)


def plant(memline, *crops, tag="garden", **options):
    return [memline.remember(f"The {crop} bed faces south.", tags=[tag], **options) for crop in crops]


def test_the_twenty_first_memory_brings_a_summary_however_the_tag_is_spelled(claude, clock, open_memline):
    memline = open_memline(clock=clock)
    members = plant(memline, *range(20))
    assert counts(memline.maintain(), "summarise") == {}

    members += plant(memline, "leek", tag="#Garden")

    assert counts(memline.maintain(), "summarise") == {"written": 1}
    text, ids = summaries(memline)[GARDEN]
    assert "bed faces south" in text
    assert ids == {each.id for each in members} == {each.id for each in memline.memories()}


def test_only_lasting_recallable_unpinned_memories_of_one_scope_count(memline):
    members = plant(memline, "leek", "kale")
    plant(memline, "pea", project="allotment")
    plant(memline, "bean", user="bo")
    plant(memline, "cress", type="temporary")
    plant(memline, "yam", confidence=0.6)
    pin(memline, *plant(memline, "fig"))
    memline.remember("I am allergic to wasps.", tags=["garden"])
    assert counts(memline.maintain(), "summarise") == {}

    members += plant(memline, "beet", type="decision")
    memline.maintain()

    assert {key: ids for key, (_, ids) in summaries(memline).items()} == {GARDEN: {m.id for m in members}}


def test_it_is_paid_for_again_only_when_its_members_change(memline, claude, clock):
    plant(memline, "leek", "kale", "pea", type="decision")
    assert counts(memline.maintain(dry_run=True), "summarise") == {"written": 1}
    assert claude.requests_for("summarise") == []
    memline.maintain("2030-01-01")
    clock.advance(days=1)
    plant(memline, "leek")

    assert counts(memline.maintain(), "summarise") == {"unchanged": 1}
    assert len(claude.requests_for("summarise")) == 1

    plant(memline, "beet")
    memline.maintain()
    assert summaries(memline)[GARDEN][0].count("bed faces") == 4


def test_a_withdrawn_summary_is_rebuilt_without_what_was_superseded(memline, claude, clock):
    claude.judge = same_start_replaces
    old, *_ = plant(memline, "leek", "kale", "pea")
    memline.maintain()
    clock.advance(hours=1)

    memline.remember("The leek bed faces north.", tags=["garden"])
    assert summaries(memline)[GARDEN][0] is None
    memline.maintain()

    text, members = summaries(memline)[GARDEN]
    assert "leek bed faces north" in text
    assert old.content not in text
    assert old.id not in members


@pytest.mark.parametrize("leaves", [pin, lambda memline, memory: memline.forget([memory.id])])
@sqlite_only
def test_it_is_removed_when_the_tag_is_no_longer_crowded(memline, leaves):
    first, *_ = plant(memline, "leek", "kale", "pea")
    memline.maintain()

    leaves(memline, first)
    memline.maintain()

    assert summaries(memline) == {}


@pytest.mark.parametrize("change", ["forgotten", "edited", "superseded", "user forgotten"])
@sqlite_only
def test_a_summary_whose_member_changed_in_flight_is_never_stored(memline, claude, clock, change):
    claude.judge = same_start_replaces
    leek, *_ = plant(memline, "leek", "kale", "pea", "beet")
    clock.advance(hours=1)
    answer = claude.summarise
    changes = {
        "forgotten": lambda: memline.forget([leek.id]),
        "edited": lambda: memline.edit(leek.id, content="The leek bed faces north."),
        "superseded": lambda: memline.remember("The leek bed faces north."),
        "user forgotten": lambda: memline.forget_user("default"),
    }

    def change_meanwhile(*question):
        # It would wait for ever if the call held a lock.
        changes[change]()
        return answer(*question)

    claude.summarise = change_meanwhile
    assert counts(memline.maintain(), "summarise") == {"put_off": 1}
    assert summaries(memline) == {}

    claude.summarise = answer
    memline.maintain()
    assert all(leek.content not in text for text, _ in summaries(memline).values())
    assert len(summaries(memline)) == (change != "user forgotten")
    assert ("leek" in everything_stored(memline)) == ("forgotten" not in change)


@sqlite_only
def test_a_large_tag_is_summarised_from_its_latest_statements(memline, claude, clock, monkeypatch):
    monkeypatch.setattr(summarising, "MAX_CHARACTERS", 60)
    for crop in ("leek", "kale", "pea", "beet"):
        clock.advance(hours=1)
        plant(memline, crop)

    memline.maintain()

    [request] = claude.requests_for("summarise")
    assert rows(request)[1:] == ["The beet bed faces south.", "The pea bed faces south."]
    assert len(summaries(memline)[GARDEN][1]) == 4


@sqlite_only
def test_a_refused_tag_fails_the_job_and_the_other_tags_are_still_done(memline, claude):
    plant(memline, "leek", "kale", "pea", user="ann")
    plant(memline, "leek", "kale", "pea", user="bo")
    claude.fail_next("refusal")

    report = memline.maintain()

    assert "1 of the summaries could not be written" in report.errors["summarise"]
    assert list(summaries(memline)) == [("bo", "", "garden")]


@sqlite_only
def test_an_outage_ends_the_job_at_once_and_it_is_tried_again_soon(memline, claude, clock):
    plant(memline, "leek", "kale", "pea", user="ann")
    plant(memline, "leek", "kale", "pea", user="bo")
    claude.fail_next(401)

    assert list(memline.maintain_due(paid=True).errors) == ["summarise"]
    assert len(claude.requests_for("summarise")) == 1

    clock.advance(minutes=5)
    assert counts(memline.maintain_due(paid=True)) == {"written": 2}
    assert job_states(memline)["summarise"].failures == 0


@sqlite_only
def test_summaries_that_cost_money_wait_until_they_are_allowed(memline, claude):
    plant(memline, "leek", "kale", "pea")

    assert "summarise" not in memline.maintain_due().jobs
    assert claude.requests_for("summarise") == []
    assert counts(memline.maintain_due(paid=True)) == {"written": 1}


def test_without_a_key_there_is_none_and_no_model_is_loaded(claude, clock, open_memline):
    plant(open_memline(clock=clock), "leek", "kale", "pea")
    idle = open_memline(clock=clock, extractor="local")
    assert "summarise" in idle.maintain_due().jobs
    assert not has_loaded_a_model(idle)

    open_memline(clock=clock, summary_threshold=2).maintain()
    clock.advance(days=1)
    keyless = open_memline(clock=clock, extractor="local", summary_threshold=2)
    assert counts(keyless.maintain_due()) == {"removed": 1}
    assert summaries(keyless) == {}
