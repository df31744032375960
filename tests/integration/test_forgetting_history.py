"""Forgetting reaches history, the assistant's echo included, and survives a second import."""

import pytest

from tests.support.chats import everything_stored, ingest, kept, talk
from tests.support.servers import sqlite_only

TOLD = talk(
    "My daughter goes to Birchwood School.",
    "A lovely place for a child to learn.",
    "How do I mend a tyre?",
    "Patch it. Then ride to Birchwood.",
    title="School run",
    project="home",
)
ECHOED = talk(
    "What is on my list?",
    "Buy milk. You have a meeting at Birchwood. The school holidays start in July.",
    id="c2",
    at="2026-04-01T10:00:00Z",
)


def memory_about(memline, word):
    return next(each.id for each in memline.memories() if word in each.content)


def test_a_memory_goes_with_its_echoes_and_the_rest_stays(memline):
    ingest(memline, TOLD, ECHOED, TOLD | {"user": "another"})

    erasure = memline.forget(memory_about(memline, "Birchwood"))
    ingest(memline, TOLD, ECHOED)

    assert erasure.messages == 4
    assert kept(memline) == ["[forgotten]", "[forgotten]", "How do I mend a tyre?", "Patch it. [forgotten]"]
    assert kept(memline, "c2")[1] == "Buy milk. [forgotten] The school holidays start in July."
    assert memline.conversation("c1").title is None
    assert not any("Birchwood" in each.text for each in memline.search("Birchwood School"))
    assert "Birchwood" in memline.search("Birchwood", user="another")[0].text


@sqlite_only
def test_it_stays_out_of_a_copy_an_edit_and_a_late_reply_but_may_be_said_anew(memline):
    ingest(memline, talk("My daughter goes to Birchwood School."))
    memline.forget(memory_about(memline, "Birchwood"))

    memline.publish(TOLD)
    memline.publish(talk("My daughter goes to Birchwood School.", id="copy"))
    memline.publish(talk("My daughter goes to Birchwood School. Hello!"))
    memline.publish(talk("My daughter goes to Birchwood School.", id="anew", at="2026-05-01T10:00:00Z"))

    assert kept(memline) == [
        "[forgotten] Hello!",
        "[forgotten]",
        "How do I mend a tyre?",
        "Patch it. [forgotten]",
    ]
    assert kept(memline, "copy") == ["[forgotten]"]
    assert kept(memline, "anew") == ["My daughter goes to Birchwood School."]


@sqlite_only
def test_a_chinese_statement_goes_with_its_echo(memline):
    ingest(memline, talk("我对花生过敏。"), talk("吃什么？", "你对花生过敏，别点沙爹。面条不错。", id="c2"))

    memline.forget(memory_about(memline, "花生"))

    assert kept(memline, "c2") == ["吃什么？", "[forgotten]面条不错。"]


@pytest.mark.parametrize(
    ("method", "name"),
    [("forget_conversation", "c1"), ("forget_project", "home"), ("forget_user", "default")],
)
def test_a_conversation_goes_whole_and_no_part_of_it_comes_back(memline, method, name):
    ingest(memline, TOLD, ECHOED)

    getattr(memline, method)(name)
    ingest(memline, TOLD, ECHOED, TOLD | {"messages": TOLD["messages"][3:]})

    stored = everything_stored(memline)
    assert [word for word in ("Birchwood", "Patch", "lovely", "School run") if word in stored] == []
    assert ("Buy milk" in stored) == (method != "forget_user")
    ingest(memline, TOLD | {"messages": [*TOLD["messages"], {"role": "user", "content": "And brakes?"}]})
    assert (kept(memline), memline.conversation("c1").title) == (["And brakes?"], None)
