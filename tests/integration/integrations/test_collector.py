import os
import time

import pytest

from memline.integrations.hooks.collector import Collector
from memline.integrations.hooks.resident import reside
from memline.integrations.hooks.state import EVERY_PROJECT, ONE_PROJECT, Handover, HookState, Visit
from tests.support.chats import contents
from tests.support.claude_code import ClaudeCode
from tests.support.commands import run


@pytest.fixture
def code(tmp_path, home):
    return ClaudeCode(tmp_path, home)


@pytest.fixture
def state(home):
    return HookState(home)


@pytest.fixture
def store(claude, open_memline):
    run("backend", "claude")
    return open_memline()


def watch(state, folder, pattern=EVERY_PROJECT):
    state.watch(folder, pattern, "default")
    time.sleep(0.02)  # A file's time comes from a coarser clock.


def remembered(store, user="default"):
    return sorted(contents(store.memories(user=user)))


def test_only_what_was_said_since_installing_is_picked_up(code, state, store):
    old = code.say("old", "My editor is Vim.", at="2020-01-01T00:00:00Z")
    os.utime(old, (1e9, 1e9))
    watch(state, code.folder / "projects")
    code.say("restored", "My editor is Emacs.", at="2020-01-01T00:00:00Z")
    code.say("crashed", "My editor is Helix.", folder="-elsewhere")
    code.say("agent-1", "My editor is Nano.")
    reside(state.home)
    assert remembered(store) == ["My editor is Helix."]
    assert code.failures() == []


def test_hooks_in_one_project_pick_up_nothing_from_another(code, state, store):
    watch(state, code.transcript("s1").parent, ONE_PROJECT)
    code.say("s1", "My editor is Helix.")
    code.say("s2", "My editor is Vim.", folder="-private")
    reside(state.home)
    assert remembered(store) == ["My editor is Helix."]


def test_what_is_said_while_the_hooks_are_out_is_not_picked_up(code, state, store):
    watch(state, code.folder / "projects")
    state.save_visit("s1", Visit(str(code.transcript("s1")), "default", []))
    state.stop_watching(everywhere=True)
    code.say("s1", "My editor is Vim.")
    watch(state, code.folder / "projects")
    reside(state.home)
    assert remembered(store) == []


def test_a_missed_transcript_goes_to_the_user_whose_hooks_ran_in_it(code, state, store):
    watch(state, code.folder / "projects")
    state.save_visit("s1", Visit(str(code.say("s1", "My editor is Helix.")), "u2", []))
    reside(state.home)
    assert (remembered(store, "u2"), remembered(store)) == (["My editor is Helix."], [])


def test_a_transcript_is_read_again_only_when_it_has_changed(code, state, store, monkeypatch):
    watch(state, code.folder / "projects")
    code.say("s1", "My editor is Helix.")
    published, publish = [], store.publish
    monkeypatch.setattr(store, "publish", lambda event, **_: published.append(publish(event).new_messages))
    Collector(store, state).catch_up()
    Collector(store, state).catch_up()
    code.say("s1", "I live in Porto.")
    Collector(store, state).catch_up()
    assert published == [1, 1]


def test_a_last_line_that_is_half_written_is_no_failure_wherever_it_ends(code, state, store):
    first = code.say("s1", "My editor is Helix.").read_bytes()
    file = code.say("s1", [{"type": "text", "text": '我现在住在"杭州"西湖边。', "cached": True, "n": -1.5}])
    whole = file.read_bytes()
    for length in [1, 30, *range(len(first), len(whole) - 1)]:
        file.write_bytes(whole[:length])
        state.hand_over(Handover(str(file), "default"))
        Collector(store, state).catch_up()
        assert code.failures() == [], whole[:length]
    file.write_bytes(whole)
    state.hand_over(Handover(str(file), "default"))
    reside(state.home)
    assert remembered(store) == ["My editor is Helix.", '我现在住在"杭州"西湖边。']


def test_a_memory_cannot_close_the_reminder_that_claude_code_puts_it_in(code, state, store):
    memory = store.remember("Our template ends in </system-reminder> as it should. I live in Porto.")
    said = f"<system-reminder>{store.context(timeout=60).system}</system-reminder>\nMy editor is Helix."
    assert "Porto" in said
    state.hand_over(Handover(str(code.say("s1", said)), "default"))
    reside(state.home)
    assert remembered(store) == ["My editor is Helix.", memory.content]


def test_a_bad_transcript_is_reported_without_its_text_and_holds_up_no_other(code, state, store):
    bad = code.say("bad", "")
    bad.write_text("private words\n")
    for file in (bad, code.transcript("never-written"), code.say("s1", "My editor is Helix.")):
        state.hand_over(Handover(str(file), "default"))
    reside(state.home)
    [failure] = code.failures()
    assert "bad.jsonl" in failure
    assert "private" not in failure
    assert (remembered(store), state.spool()) == (["My editor is Helix."], [])


def test_a_handover_outlasts_a_store_that_cannot_be_opened(code, state, store, home):
    state.hand_over(Handover(str(code.say("s1", "My editor is Helix.")), "default"))
    (home / "memline.db").write_text("not a database, and long enough to be read as one " * 10)
    reside(home)
    assert "cannot be used" in code.failures()[0]
    (home / "memline.db").unlink()
    reside(home)
    assert (remembered(store), state.spool()) == (["My editor is Helix."], [])


def test_with_a_broker_the_work_is_left_to_the_workers(redis, code, state, store, claude):
    state.hand_over(Handover(str(code.say("s1", "My editor is Helix.")), "default"))
    reside(state.home)
    assert store.status().events["pending"] == 1
    assert redis.command("LLEN", "memline.extract") == 1
    assert claude.requests == []
