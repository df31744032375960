"""A conversation that is published after every turn."""

from datetime import timedelta

import pytest

from tests.support.chats import chat, contents, everything_stored, kept
from tests.support.servers import sqlite_only

SAID = ["My editor is Helix.", "I live in Porto.", "Our database is PostgreSQL."]


def go_on(memline, *said):
    for count in range(1, len(said) + 1):
        memline.publish(chat(*said[:count]), going_on=True)
        memline.drain()


@pytest.mark.parametrize("ending", ["published", "silence"])
def test_history_has_it_at_once_and_one_paid_call_reads_it_all(memline, claude, clock, ending):
    go_on(memline, *SAID)
    assert kept(memline)[::2] == SAID
    assert (claude.requests, memline.status().problems) == ([], [])
    if ending == "published":
        memline.publish(chat(*SAID))
    else:
        clock.now += timedelta(minutes=31)
    memline.drain()
    assert sorted(contents(memline.memories())) == sorted(SAID)
    assert len(claude.requests_for("extract")) == 1


@sqlite_only
def test_a_full_passage_does_not_wait(memline, claude):
    claude.extract = lambda turns: []
    said = [f"Remark number {number} is here." for number in range(42)]
    memline.publish(chat(*said[:39]), going_on=True)
    memline.publish(chat(*said), going_on=True)
    memline.drain()
    assert (len(claude.requests_for("extract")), memline.status().events["pending"]) == (1, 1)


@sqlite_only
def test_what_waits_is_not_lost_to_an_event_that_lacks_it(memline):
    go_on(memline, *SAID[:2])
    later = chat(*SAID)
    memline.publish(later | {"messages": later["messages"][2:]})
    memline.drain()
    assert sorted(contents(memline.memories())) == sorted(SAID)


@sqlite_only
@pytest.mark.parametrize("forgotten", ["conversation", "memory"])
def test_what_is_forgotten_while_it_waits_stays_forgotten(memline, claude, forgotten):
    go_on(memline, SAID[0])
    if forgotten == "memory":
        memline.forget(memline.remember(SAID[0]).id)
    else:
        memline.forget_conversation("c1")
    memline.publish(chat(*SAID[:2]))
    memline.drain()
    assert contents(memline.memories()) == [SAID[1]]
    assert "Helix" not in everything_stored(memline) + str(claude.requests)
