"""A language model reads the assistant's answers, and may keep what the assistant found out."""

import pytest

from memline import Origin
from memline.store.tables.history import messages
from memline.store.tables.ledger import fingerprints
from memline.text import injected
from tests.support.chats import contents, everything_stored, ingest, talk
from tests.support.fake_claude_answers import rows, turns
from tests.support.inside import writing

ASKED = "Why does the upload test hang?"
CAUSE = "The upload test hangs when the Zephyr fixture leaves its socket open."
ANSWER = f"I traced it. {CAUSE} I changed the fixture."


@pytest.fixture
def memline(claude, clock, open_memline):
    claude.extract = lambda turns: []
    claude.findings = lambda answers: [{"content": CAUSE} for each in answers if CAUSE in each.text]
    return open_memline(clock=clock)


def answers_sent(claude):
    return [[turn.text for turn in turns(each) if turn.answer] for each in claude.requests_for("extract")]


def test_a_finding_quotes_the_assistant_stays_in_its_project_and_is_labelled(memline, claude):
    ingest(memline, talk(ASKED, ANSWER, project="/home/ana/shop"), talk(ASKED, ANSWER, id="no project"))

    [finding] = memline.memories()
    assert (finding.project, finding.is_finding) == ("/home/ana/shop", True)
    assert [(each.origin, each.message_id, each.quote) for each in finding.sources] == [
        (Origin.ASSISTANT, "m1", CAUSE)
    ]
    assert f"Found by the assistant, not confirmed by the user:\n- {CAUSE}" in memline.context(ASKED).system
    assert {"project": "shop"} in [rows(each)[0] for each in claude.requests_for("extract")]


def test_a_finding_never_supersedes_the_user_and_is_in_no_profile(memline, claude):
    claude.judge = lambda earlier, later: "replaces"
    claude.findings = lambda answers: [{"content": "Never run the upload test alone.", "quote": CAUSE}]
    said = memline.remember("The upload test is run alone.", project="shop", at="2026-01-01")

    ingest(memline, talk(ASKED, ANSWER, project="shop"))

    assert claude.requests_for("judge")
    assert memline.get(said.id).status == "active"
    assert memline.profile(project="shop") == []


def test_neither_sides_words_pass_for_the_others(memline, claude):
    claude.extract = lambda turns: [{"content": CAUSE}]
    claude.findings = lambda answers: [{"content": ASKED}]

    ingest(memline, talk(ASKED, ANSWER, project="shop"))

    assert memline.memories() == []


@pytest.mark.parametrize("place", ["message", "activity"])
def test_an_echo_of_injected_text_is_no_finding(memline, place):
    block = injected.wrap("- An open socket in the Zephyr fixture makes the upload test hang. (2026-01-05)")
    asked, shown = (block + ASKED, []) if place == "message" else (ASKED, [block])

    ingest(memline, talk(asked, ANSWER, project="shop", activity={"injected": shown}))

    assert memline.memories() == []
    assert "An open socket" not in everything_stored(memline)


def test_a_forgotten_finding_is_not_sent_or_found_again(memline, claude):
    ingest(memline, talk(ASKED, ANSWER, project="shop"))

    memline.forget([memline.memories()[0].id])
    ingest(memline, talk(ASKED, ANSWER, "And the download test?", "That one is fine.", project="shop"))

    assert "Zephyr" not in everything_stored(memline) + str(claude.requests_for("extract")[-1])


def test_an_answer_that_arrives_after_its_question_costs_one_call_at_most(memline, claude):
    event = talk(ASKED, project="shop")
    replies = [
        "Let me look at the fixture and run the test.",
        ANSWER,
        "I also tidied the imports in that file.",
    ]
    for number, reply in enumerate([None, *replies]):
        event["messages"] += [{"id": f"r{number}", "role": "assistant", "content": reply}] if reply else []
        ingest(memline, event, event)
    assert answers_sent(claude) == [[], [ANSWER]]
    assert contents(memline.memories()) == [CAUSE]

    event["messages"].append({"id": "next", "role": "user", "content": "And the download test?"})
    ingest(memline, event)

    assert answers_sent(claude)[2:] == [[replies[-1]]]


def test_a_conversation_that_was_read_before_answers_were_costs_nothing_again(memline, claude):
    ingest(memline, talk(ASKED, project="shop"))
    with writing(memline) as connection:
        [question] = [each.fingerprint for each in connection.execute(messages.select())]
        connection.execute(fingerprints.delete().where(fingerprints.c.digest != question))

    ingest(memline, talk(ASKED, ANSWER, project="shop"))

    assert answers_sent(claude) == [[]]


@pytest.mark.parametrize(
    ("reply", "whole"), [("Yes, go with that.", True), ("What is the weather like?", False)]
)
def test_a_proposal_that_the_user_agrees_to_is_sent_whole(memline, claude, reply, whole):
    proposal = " ".join(f"Step {n} is to move table number {n} across." for n in range(150))

    ingest(memline, talk("How should we migrate?", proposal, reply, "Very well."))

    [request] = claude.requests_for("extract")
    assert (turns(request)[1].text == proposal) is whole
