"""Forgotten text leaves every table, stays away when it is imported again, and returns when said anew."""

import json

import pytest

from memline import InvalidInputError, NotFoundError
from memline.domain.work import Stage
from memline.store.memories import summaries
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.inside import advance_to, recently_embedded, step, writing
from tests.support.rereading import publish_again
from tests.support.servers import sqlite_only

SECRET, OTHER = "I take quetiapine nightly.", "My bicycle is green."
A, B = "Our database is PostgreSQL.", "Our database is MySQL."


def id_of(memline, text, **options):
    return next(each.id for each in memline.memories(status=None, **options) if each.content == text)


def is_gone(memline, word="quetiapine"):
    return word not in everything_stored(memline).lower()


def test_a_memory_leaves_every_table_and_recall(memline):
    ingest(memline, chat(SECRET, OTHER))
    assert contents(memline.recall("quetiapine"))[0] == SECRET

    erasure = memline.forget([id_of(memline, SECRET)[:8]])

    assert (erasure.memories, erasure.sources, erasure.remaining) == (1, 1, [])
    assert is_gone(memline)
    assert SECRET not in recently_embedded(memline)
    assert SECRET not in contents(memline.recall("quetiapine"))
    assert contents(memline.memories(status=None)) == [OTHER]


@pytest.mark.parametrize("how", ["memory", "conversation", "project", "user"])
def test_importing_it_again_does_not_bring_it_back_but_saying_it_anew_does(memline, claude, how):
    event = chat(SECRET, project="health", title="Quetiapine")
    ingest(memline, event)
    {
        "memory": lambda: memline.forget(id_of(memline, SECRET)),
        "conversation": lambda: memline.forget_conversation("c1"),
        "project": lambda: memline.forget_project("health"),
        "user": memline.forget_user,
    }[how]()
    assert is_gone(memline)
    claude.requests.clear()

    memline.publish(event)
    publish_again(memline, event)
    assert is_gone(memline)
    memline.drain()
    assert "quetiapine" not in json.dumps(claude.requests).lower()

    ingest(memline, chat(SECRET, id="the same chat from another export", project="health"))
    assert is_gone(memline)

    ingest(memline, chat(SECRET, id="c2", at="2026-07-02", project="health"))
    assert contents(memline.memories()) == [SECRET]


@sqlite_only
def test_a_person_can_type_it_again_and_a_model_cannot(memline):
    memline.forget(memline.remember(SECRET).id)

    with pytest.raises(InvalidInputError, match="forgotten"):
        memline.remember(SECRET, by_model=True)
    assert memline.remember(SECRET).status == "active"


@sqlite_only
def test_a_conversation_that_goes_on_does_not_send_the_forgotten_turn_or_its_reply(memline, claude):
    ingest(memline, chat(SECRET))
    memline.forget(id_of(memline, SECRET))
    longer = chat(SECRET, OTHER, title="About quetiapine")
    longer["messages"][1]["content"] = "Quetiapine can make you drowsy."

    memline.publish(longer)

    assert is_gone(memline)
    memline.drain()
    assert contents(memline.memories()) == [OTHER]


@sqlite_only
def test_forgetting_the_successor_does_not_revive_what_it_replaced(memline, claude):
    claude.judge = same_start_replaces
    old, new = memline.remember(A, at="2026-01-01"), memline.remember(B, at="2026-03-01")

    memline.forget(new.id)

    assert is_gone(memline, "mysql")
    assert (memline.get(old.id).status, memline.get(old.id).superseded_by) == ("superseded", None)
    assert contents(memline.recall("database", as_of="2026-02-01")) == [A]
    assert memline.restore(old.id).status == "active"


@sqlite_only
def test_every_wording_of_an_edited_memory_goes_and_stays_away(memline):
    ingest(memline, chat(SECRET))

    memline.forget(memline.edit(id_of(memline, SECRET), content="I take a tablet").id)
    ingest(memline, chat(SECRET, id="copy"))

    assert is_gone(memline)
    assert is_gone(memline, "tablet")


def test_it_leaves_the_quotes_cues_and_reasons_of_other_memories(memline, claude):
    both = "I take quetiapine nightly and I stopped driving."
    claude.extract = lambda turns: [
        {"content": SECRET, "quote": "I take quetiapine nightly"},
        {
            "content": "I stopped driving.",
            "quote": both,
            "type": "decision",
            "reason": "takes quetiapine",
            "cues": "quetiapine nightly",
        },
    ]
    ingest(memline, chat(both))

    memline.forget(id_of(memline, SECRET))

    assert is_gone(memline)
    publish_again(memline, chat(both))
    memline.drain()
    [kept] = memline.memories()
    assert kept.sources[0].quote == "█" * 25 + " and I stopped driving."


@sqlite_only
def test_a_memory_elsewhere_that_says_the_same_is_kept_whole_and_reported(memline):
    here, there = (memline.remember(SECRET, project=project) for project in ("here", "there"))

    assert memline.forget(here.id).remaining == [there.id]
    assert memline.memories() == [there]


def test_a_summary_and_its_tag_go_with_their_member(memline, clock):
    memory = memline.remember(SECRET, tags=["quetiapine"])
    with writing(memline) as connection:
        topic = summaries.Topic(None, "quetiapine")
        summaries.replace(connection, "default", topic, "On quetiapine.", [memory.id], clock())

    memline.forget(memory.id)

    assert is_gone(memline)


@pytest.mark.parametrize("stage", list(Stage))
@sqlite_only
def test_an_event_on_its_way_loses_the_text_and_keeps_the_rest(memline, stage):
    memory = memline.remember("I take quetiapine")
    event = chat(f"{SECRET} {OTHER}", "I play the oboe.", at="2026-07-02", title="Taking quetiapine")
    event["messages"][1]["content"] = "Quetiapine, noted."
    memline.publish(event)
    advance_to(memline, stage)

    assert memline.forget(memory.id).events == 1

    assert is_gone(memline)
    memline.drain()
    assert is_gone(memline)
    assert set(contents(memline.memories())) == {OTHER, "I play the oboe."}


@pytest.mark.parametrize("call", ["extract", "judge"])
def test_a_worker_that_is_calling_the_model_cannot_write_it_back(memline, claude, call):
    memory = memline.remember("I take quetiapine")
    waiting = [memory.id]

    def forget_meanwhile(body):
        if claude.purpose(body) == call and waiting:
            memline.forget(waiting.pop())

    claude.fault = forget_meanwhile
    memline.publish(chat(SECRET, OTHER, at="2026-07-02"))
    for stage in Stage:
        step(memline, stage)
        assert waiting or is_gone(memline)
    memline.drain()

    assert (waiting, is_gone(memline), contents(memline.memories())) == ([], True, [OTHER])


@sqlite_only
def test_a_draft_that_was_judged_to_repeat_it_in_other_words_goes_too(memline, claude):
    claude.judge = lambda earlier, later: "repeats"
    memory = memline.remember(SECRET)
    memline.publish(chat("Each night I swallow a quetiapine pill.", at="2026-07-02"))
    advance_to(memline, Stage.WRITE)

    memline.forget(memory.id)

    assert is_gone(memline)


def test_a_failed_event_loses_the_text_and_can_still_be_retried(database, claude, clock, open_memline):
    memline = open_memline(clock=clock, max_attempts=1)
    memory = memline.remember(SECRET)
    claude.fault = lambda body: "garbage"
    ingest(memline, chat(SECRET, OTHER))
    claude.fault = lambda body: None

    memline.forget(memory.id)

    assert is_gone(memline)
    assert memline.retry() == 1
    memline.drain()
    assert contents(memline.memories()) == [OTHER]


def test_a_conversation_takes_its_own_sources_and_leaves_those_of_others(memline):
    ingest(memline, chat(SECRET, OTHER, id="private"), chat(OTHER, id="public", at="2026-04-01"))
    memline.edit(id_of(memline, SECRET), content="I take quetiapine every night")
    memline.publish(chat(SECRET, OTHER, "The quetiapine helps.", id="private"))

    erasure = memline.forget_conversation("private")
    memline.drain()

    assert (erasure.memories, erasure.sources, erasure.events) == (1, 3, 1)
    assert is_gone(memline)
    assert is_gone(memline, "private")
    [kept] = memline.memories()
    assert [(source.conversation_id, source.quote) for source in kept.sources] == [("public", OTHER)]


def test_a_project_takes_what_was_said_in_it_and_nothing_else(memline, claude):
    claude.extract = lambda turns: [{"content": t.text, "user_wide": t.text == SECRET} for t in turns]
    ingest(memline, chat(A, SECRET, project="clinic"), chat(A, id="c2", project="shop"))
    memline.remember(OTHER)
    memline.remember("Tabs, not spaces", project="clinic", user="someone else")

    assert memline.forget_project("clinic").memories == 2

    assert is_gone(memline)
    assert {(each.content, each.project) for each in memline.memories()} == {(A, "shop"), (OTHER, None)}
    assert len(memline.memories(user="someone else")) == 1


@sqlite_only
def test_forgetting_a_project_leaves_the_same_words_in_another_alone(memline):
    memline.remember(A, project="clinic")
    kept = memline.edit(memline.remember(A, project="shop").id, reason="PostgreSQL is the database we know")
    memline.publish(chat(A, project="blog"))

    memline.forget_project("clinic")
    memline.drain()

    assert memline.memories(project="shop") == [kept]
    assert contents(memline.memories(project="blog")) == [A]


def test_an_unknown_or_empty_name_forgets_nothing(memline):
    ingest(memline, chat(SECRET, project="health"))
    before = everything_stored(memline)

    for error, forgetting in (
        (NotFoundError, lambda: memline.forget([id_of(memline, SECRET), "ffffffff"])),
        (NotFoundError, lambda: memline.forget_conversation("%")),
        (NotFoundError, lambda: memline.forget_conversation("c1", user="other")),
        (NotFoundError, lambda: memline.forget_project("heal")),
        (InvalidInputError, lambda: memline.forget([])),
        (InvalidInputError, lambda: memline.forget_conversation("")),
        (InvalidInputError, lambda: memline.forget_project("")),
        (InvalidInputError, lambda: memline.forget_user("")),
    ):
        with pytest.raises(error):
            forgetting()
    assert everything_stored(memline) == before
