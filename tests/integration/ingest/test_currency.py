"""Repeats become one memory, and of two that replace each other the one said last is current."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memline.domain.work import Stage
from tests.support.chats import chat, contents, ingest, same_start_replaces
from tests.support.inside import step
from tests.support.servers import sqlite_only

A, B = "Our database is PostgreSQL.", "Our database is MySQL."


def test_a_reversal_supersedes_and_is_explained(memline, claude):
    claude.judge = same_start_replaces
    ingest(memline, chat(A, id="old", at="2026-01-05"), chat(B, id="new", at="2026-03-05"))

    new, old = memline.memories(status=None)
    assert (new.content, new.status, old.status, old.superseded_by) == (B, "active", "superseded", new.id)
    change = memline.history(old.id)[-1]
    assert (change.action, change.actor, change.other_id) == ("superseded", "write", new.id)
    assert change.detail
    assert memline.history(new.id)[-1].other_id == old.id


@pytest.mark.parametrize("together", [False, True], ids=["one by one", "together"])
def test_import_order_does_not_change_what_is_current_now_or_then(memline, claude, together):
    claude.judge = same_start_replaces
    said = [(A, "2026-01-10"), (B, "2026-03-10"), (A, "2026-06-10")]

    for user, order in enumerate(itertools.permutations(said)):
        events = [chat(text, id=at, at=at, user=str(user)) for text, at in order]
        for group in [events] if together else [[event] for event in events]:
            ingest(memline, *group)

        def current(as_of, user=str(user)):
            return contents(memline.recall("which database?", user=user, as_of=as_of))

        assert [current(at) for at in ("2026-01-01", "2026-02-01", "2026-04-01", None)] == [[], [A], [B], [A]]


def test_a_reversal_inside_one_message_goes_by_position(memline, claude):
    claude.judge = same_start_replaces

    ingest(memline, chat(f"{A} {B}", user="x"), chat(f"{B} {A}", user="y"))

    assert [contents(memline.memories(user=user)) for user in "xy"] == [[B], [A]]


def test_the_current_value_is_compared_however_many_old_ones_crowd_it_out(memline, claude):
    claude.judge = lambda earlier, later: "replaces"
    for day in range(1, 8):
        memline.remember(f"The standup is at 9:{day}0", at=f"2026-01-0{day}")
    memline.remember("We meet every morning, at noon from now on", at="2026-03-01")

    memline.remember("The standup is at 9:55", at="2026-02-01")

    assert contents(memline.memories()) == ["We meet every morning, at noon from now on"]


def test_an_exact_or_plain_repeat_needs_no_judge(memline, claude):
    memline.remember("I prefer the dark theme.", confidence=0.7)
    memline.remember("i prefer the  DARK theme", confidence=0.9, at="2026-01-01")
    memory = memline.remember("I really prefer the dark theme.", confidence=0.8, at="2026-02-01")

    assert (len(memline.memories(status=None)), len(memory.sources), memory.confidence) == (1, 3, 0.9)
    assert claude.requests == []


@pytest.mark.parametrize(
    "texts",
    [
        ("I prefer tabs over spaces", "I prefer spaces over tabs"),
        ("Order 78912 was delivered", "Order 78913 was delivered"),
        ("We need Python >= 3.11", "We need Python <= 3.11"),
        ("我喜欢吃香菜", "我不喜欢吃香菜"),
    ],
)
@sqlite_only
def test_look_alikes_are_left_to_the_judge(memline, claude, texts):
    for text in texts:
        memline.remember(text)

    assert len(memline.memories()) == 2
    assert len(claude.requests_for("judge")) == 1


def test_a_general_statement_does_not_fuse_two_specific_ones(memline, claude):
    claude.judge = lambda *pair: "refines" if "I have a dog" in pair else "coexists"

    for text in ("I have a dog called Rex", "I have a dog called Juno", "I have a dog"):
        memline.remember(text)

    assert sorted(contents(memline.memories())) == ["I have a dog called Juno", "I have a dog called Rex"]


def test_a_repeat_that_joins_two_memories_keeps_both_ids_and_their_verdicts(memline, claude):
    one = memline.remember("I live in Lyon", at="2026-02-01")
    two = memline.remember("My home is Lyon", at="2026-03-01")
    claude.judge = lambda *pair: (
        "replaces" if {"I live in Oslo", "My home is Lyon"} == {*pair} else "coexists"
    )
    old = memline.remember("I live in Oslo", at="2026-01-01")
    claude.judge = lambda *pair: "coexists" if "I live in Oslo" in pair else "repeats"

    joined = memline.remember("Lyon is where I live", at="2026-04-01")

    assert memline.get(one.id) == memline.get(two.id) == joined
    assert (len(joined.sources), memline.get(old.id).superseded_by) == (3, joined.id)


@pytest.mark.parametrize("weak", [{"type": "temporary"}, {"confidence": 0.6}])
def test_a_weak_memory_supersedes_nothing_until_it_is_said_firmly(memline, claude, weak):
    claude.judge = same_start_replaces
    memline.remember(A, at="2026-06-01")

    memline.remember(B, at="2026-06-29", **weak)
    assert contents(memline.memories()) == [B, A]

    memline.remember(B)
    assert contents(memline.memories()) == [B]
    assert len(claude.requests_for("judge")) == 1


def test_statements_about_different_people_are_never_compared(memline, claude):
    claude.judge = lambda earlier, later: "replaces"
    claude.extract = lambda turns: [{"content": t.text, "person": t.text.split()[0]} for t in turns]

    ingest(memline, chat("Ada lives in Lyon.", "Bo lives in Oslo."))
    ingest(memline, chat("Cy lives in Rome.", id="c2"))

    assert len(memline.memories()) == 3
    assert claude.requests_for("judge") == []


def test_a_model_can_add_a_memory_but_not_reinforce_or_revive_one(memline, claude):
    claude.judge = lambda *pair: "repeats" if all("Postgre" in each for each in pair) else "replaces"
    old = memline.remember(A, at="2026-01-01")
    memline.remember(B, at="2026-02-01")
    before = memline.memories(status=None)

    answers = [memline.remember(text, by_model=True) for text in (A, "We keep our data in PostgreSQL.")]

    assert [memory.id for memory in answers] == [old.id, old.id]
    assert memline.memories(status=None) == before
    claude.judge = lambda earlier, later: "coexists"
    assert memline.remember("We deploy on Tuesdays.", by_model=True).sources[0].origin == "model"


def test_eight_workers_with_one_fact_in_different_words_make_one_memory(memline, claude, open_memline, clock):
    claude.judge = lambda earlier, later: "repeats"
    verbs = ["live", "reside", "am based", "am settled", "have my home", "dwell", "stay", "make my home"]
    for verb in verbs:
        memline.publish(chat(f"I {verb} in Lisbon these days.", id=verb))
    together = threading.Barrier(len(verbs))

    def work(worker):
        for stage in (Stage.EXTRACT, Stage.EMBED, Stage.DEDUPE, Stage.WRITE):
            assert step(worker, stage)
            together.wait(timeout=60)
        worker.drain()

    with ThreadPoolExecutor(len(verbs)) as pool:
        list(pool.map(work, [open_memline(clock=clock) for _ in verbs]))

    [memory] = memline.memories(status=None)
    assert len(memory.sources) == 8
    assert memline.status().events == {"pending": 0, "done": 8, "failed": 0}
