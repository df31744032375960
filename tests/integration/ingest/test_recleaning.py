"""A store filled under earlier cleaning rules knows its messages, and what it forgot, under today's."""

from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import pytest

from memline import InvalidInputError
from memline.domain.clean_text import CleanConversation
from memline.text.redaction.editions import EDITIONS
from tests.support.chats import chat, contents, everything_stored, ingest
from tests.support.rereading import publish_again
from tests.support.servers import sqlite_only

pytestmark = sqlite_only

TOKEN = "acme_" + "q7Zk2XwP9mRt4LbV8cNy3HdJ6fGs5TaK"
HEALTH = "I take quetiapine nightly."
SAID = f"We deploy with {TOKEN} every day. {HEALTH}"
EVENTS = {"named": chat(SAID), "unnamed": chat(SAID, id=None)}


@contextmanager
def first_edition():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "memline.domain.passages.CleanConversation", partial(CleanConversation, edition=EDITIONS[0])
        )
        yield


@pytest.mark.parametrize("event", EVENTS.values(), ids=EVENTS)
def test_a_message_that_is_now_cleaned_differently_is_not_new(memline, event):
    with first_edition():
        ingest(memline, event)
    assert memline.publish(event).new_messages == 0


@pytest.mark.parametrize("event", EVENTS.values(), ids=EVENTS)
def test_what_was_forgotten_stays_out_even_when_it_is_read_again(memline, event):
    with first_edition():
        ingest(memline, event)
    memline.forget([each.id for each in memline.memories() if each.content == HEALTH])

    publish_again(memline, event)

    assert "quetiapine" not in everything_stored(memline)


def test_a_forgotten_conversation_is_no_context_for_what_follows(memline):
    with first_edition():
        ingest(memline, chat(SAID))
    memline.forget_conversation("c1")

    memline.publish(chat(SAID, "My bicycle is green."))

    assert "quetiapine" not in everything_stored(memline)


def test_a_private_passage_reaches_no_table_by_any_way_in(memline):
    private = "<private>quetiapine</private>"
    memline.remember(f"My bicycle is green.{private}", tags=[f"bike{private}"])
    memline.publish(chat(f"I row. {private}", title=f"Rowing {private}"))

    assert "quetiapine" not in everything_stored(memline)
    assert "My bicycle is green." in contents(memline.memories())


def test_remembering_only_a_private_passage_is_refused(memline):
    with pytest.raises(InvalidInputError, match="nothing to remember"):
        memline.remember("<private>I am ill.</private>")


def test_the_manuals_program_forgets_a_secret_that_earlier_rules_let_in(memline, monkeypatch):
    with first_edition():
        ingest(memline, chat(SAID))
    manual = (Path(__file__).parents[3] / "docs/explanation/redaction.md").read_text(encoding="utf-8")
    monkeypatch.setattr("memline.Memline", lambda: nullcontext(memline))

    exec(manual.split("```python")[1].split("```")[0], {})

    assert contents(memline.memories()) == [HEALTH]
