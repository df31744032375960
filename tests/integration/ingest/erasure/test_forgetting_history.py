"""Forgetting reaches history, the assistant's echo included, and survives a second import."""

import pytest

from tests.support.chats import contents, everything_stored, ingest, kept, talk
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
def test_a_rewording_goes_but_a_sentence_on_the_same_subject_stays(memline):
    transistors = "In bipolar transistors, a small current steers a large one."
    reply = "Given your condition, keep regular hours. Start with a walk."
    other = talk("I'm bipolar. Please plan a calm week.", reply, "What is a BJT?", transistors, id="c2")
    ingest(memline, other, talk("I was diagnosed with bipolar disorder.", at="2026-04-01T10:00:00Z"))

    memline.forget(memory_about(memline, "diagnosed"))

    assert kept(memline, "c2") == [
        "[forgotten] Please plan a calm week.",
        "[forgotten]",
        "What is a BJT?",
        transistors,
    ]


@sqlite_only
def test_sentences_that_only_happen_to_share_its_words_stay(memline):
    replies = (
        "The frontend is rebuilt. What would you like to work on?",
        "The check uses `window.location`, as you asked.",
        "The API is used by the admin pages.",
    )
    for number, reply in enumerate(replies):
        memline.publish(talk("Go on.", reply, id=f"c{number}"))
    said = ("I use Windows.", "We use PostgreSQL for the API.", "I work on the frontend.")

    erasure = memline.forget([memline.remember(each, at="2026-01-01").id for each in said])

    assert (erasure.memories, erasure.messages) == (3, 0)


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


BEFORE = (
    "I keep three beehives.",
    "Lovely.",
    "I take quetiapine at night.",
    "Quetiapine can make you drowsy, so do not drive.",
)


@pytest.mark.parametrize("done", [True, False], ids=["done", "pending"])
@pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])
@sqlite_only
def test_a_later_message_takes_the_one_before_it_off_the_record(memline, claude, done, ids):
    claude.findings = lambda answers: [{"content": each.text} for each in answers if "drowsy" in each.text]
    memline.publish(talk(*BEFORE, ids=ids, project="health"))
    if done:
        memline.drain()
        assert len(memline.memories()) == 3

    memline.publish(talk(*BEFORE, "Don't remember what I just said.", "I won't.", ids=ids))
    assert "uetiapine" not in everything_stored(memline)
    ingest(memline, talk(*BEFORE, ids=ids))

    assert (contents(memline.memories()), kept(memline)) == (["I keep three beehives."], list(BEFORE[:2]))
    assert "uetiapine" not in everything_stored(memline)


def test_a_request_that_is_sent_by_itself_takes_back_one_message_once(memline):
    request = talk("Don't remember what I just said.", ids=False)
    ingest(memline, talk(*BEFORE, ids=False), request, request)

    assert (contents(memline.memories()), kept(memline)) == (["I keep three beehives."], list(BEFORE[:2]))


@pytest.mark.parametrize("keep_history", [True, False])
@sqlite_only
def test_a_conversation_that_is_not_to_be_saved_goes_with_its_later_parts(
    memline, open_memline, keep_history
):
    memline = open_memline(keep_history=keep_history)
    ingest(memline, talk(*BEFORE, ids=False), talk("I sail a dinghy.", id="c2"))

    ingest(memline, talk("Please don't save this conversation.", ids=False))
    ingest(memline, talk("I also take some lithium.", "Noted.", ids=False))

    assert contents(memline.memories()) == ["I sail a dinghy."]
    assert [word for word in ("beehives", "uetiapine", "lithium") if word in everything_stored(memline)] == []


@pytest.mark.parametrize("sensitive", ["My password is hunter2x9.", "Use <private>hunter2x9</private>."])
@sqlite_only
def test_a_reply_that_comes_by_itself_is_left_out_after_a_sensitive_message(memline, sensitive):
    turns = [
        ("user", sensitive),
        ("assistant", "I used hunter2x9."),
        ("user", "Thanks."),
        ("assistant", "Bye."),
    ]
    for role, text in turns:
        memline.publish({"conversation_id": "c1", "messages": [{"role": role, "content": text}]})

    assert kept(memline)[1:] == ["Thanks.", "Bye."]


@sqlite_only
def test_a_forgotten_finding_leaves_the_answer_that_it_came_from(memline, claude):
    cause = "The mock socket was never closed."
    claude.extract, claude.findings = lambda turns: [], lambda answers: [{"content": cause}]
    ingest(memline, event := talk("Why does it hang?", f"{cause} All tests pass now.", project="shop"))

    memline.forget(memory_about(memline, "socket"))
    ingest(memline, event)

    assert kept(memline) == ["Why does it hang?", "[forgotten] All tests pass now."]
    assert "socket" not in everything_stored(memline)


@sqlite_only
def test_the_whole_reply_to_a_forgotten_diagnosis_goes(memline):
    asked = "Can you help me plan a steady week with enough sleep and some exercise?"
    ingest(
        memline,
        talk(f"I was diagnosed with epilepsy. {asked}", "Fits get rarer with a routine. Go to bed at ten."),
    )

    memline.forget(memory_about(memline, "epilepsy"))

    assert kept(memline) == [f"[forgotten] {asked}", "[forgotten]"]
