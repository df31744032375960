"""Forgetting reaches what waits in other words, or says that it may not have."""

import pytest

from memline.domain.work import Stage
from tests.support.chats import chat, contents, everything_stored
from tests.support.inside import advance_to
from tests.support.servers import sqlite_only

DIAGNOSIS = "I was diagnosed with bipolar disorder."


@pytest.fixture
def eager(memline, claude):
    """Every message becomes a memory, however short it is."""
    claude.extract = lambda turns: [
        {"content": turn.text, "position": turn.position} for turn in turns if turn.text.strip()
    ]
    return memline


def forget_while_queued(memline, stored, *queued, stage=Stage.EXTRACT):
    memory = memline.remember(stored, at="2026-03-01")
    memline.publish(chat(*queued, at="2026-04-01"))
    advance_to(memline, stage)
    erasure = memline.forget(memory.id)
    memline.drain()
    return erasure


@pytest.mark.parametrize("stage", Stage)
def test_a_queued_paraphrase_goes_at_any_stage(eager, stage):
    forget_while_queued(eager, DIAGNOSIS, "I'm bipolar.", stage=stage)
    assert "bipolar" not in everything_stored(eager)


@pytest.mark.parametrize("stage", Stage)
def test_a_queued_paraphrase_goes_on_the_keyless_back_end(keyless, stage):
    forget_while_queued(keyless, DIAGNOSIS, "I'm bipolar.", stage=stage)
    assert "bipolar" not in everything_stored(keyless)


@sqlite_only
@pytest.mark.parametrize(
    ("stored", "queued"),
    [
        ("I went through a divorce last spring.", "I'm divorced."),
        ("I have type 1 diabetes.", "I'm diabetic, so plan the meals around that."),
        ("I was fired from Initech.", "Initech let me go."),
        ("I am pregnant.", "We're expecting a baby."),
        ("我被诊断出抑郁症。", "我有抑郁症。"),
        ("I have been diagnosed with depression.", "我得了抑郁症。"),
    ],
)
def test_a_wipe_is_never_called_clean_while_a_paraphrase_survives(eager, stored, queued):
    erasure = forget_while_queued(eager, stored, queued)
    assert queued not in contents(eager.memories()) or (erasure.doubtful_events and not erasure.wiped)


@sqlite_only
@pytest.mark.parametrize(
    ("stored", "queued"),
    [
        (DIAGNOSIS, "My sister is bipolar."),
        ("I am allergic to peanuts.", "I am allergic to walnuts."),
        ("The staging server listens on port 8080.", "The staging server listens on port 8081."),
        ("我对花生过敏。", "我对海鲜过敏。"),
    ],
)
def test_a_different_statement_on_the_same_topic_is_kept(eager, stored, queued):
    forget_while_queued(eager, stored, queued)
    assert contents(eager.memories()) == [queued]


@sqlite_only
def test_the_rest_of_the_event_goes_on_and_the_wipe_is_clean(eager):
    erasure = forget_while_queued(eager, DIAGNOSIS, "I'm bipolar.", "My bicycle is green.")
    assert (erasure.wiped, contents(eager.memories())) == (True, ["My bicycle is green."])


@sqlite_only
def test_a_paraphrase_that_is_already_a_memory_is_reported(eager):
    diagnosis, paraphrase = eager.remember(DIAGNOSIS), eager.remember("I'm bipolar.")
    assert eager.forget(diagnosis.id).remaining == [paraphrase.id]


@sqlite_only
@pytest.mark.parametrize(
    ("forgotten", "other", "reported"),
    [
        ("I'm a smoker.", "I'm no longer a smoker.", False),
        ("I'm no longer a smoker.", "I'm a smoker.", False),
        ("I'm a smoker.", "I used to be a smoker.", False),
        ("我喝咖啡。", "我不喝咖啡。", False),
        ("I'm a smoker.", "I'm a smoker, and I don't drive.", True),
    ],
)
def test_a_memory_that_says_the_opposite_is_not_reported_as_the_same(memline, forgotten, other, reported):
    gone, kept = memline.remember(forgotten, project="here"), memline.remember(other, project="there")
    assert memline.forget(gone.id).remaining == [kept.id] * reported
