"""The keyless back end from end to end, with its real models."""

import pytest

from tests.support.chats import chat, contents, ingest

FACTS = [
    ("I live in Utrecht.", "My home is in Utrecht.", "I'm based in Utrecht."),
    ("I'm allergic to walnuts.", "I have a walnut allergy.", "Walnuts give me an allergic reaction."),
    ("I work as a pharmacist.", "I'm a pharmacist.", "My job is being a pharmacist."),
    ("I prefer short answers.", "I like concise replies.", "I like my answers kept short."),
    ("Our team uses PostgreSQL.", "We use Postgres on our team.", "PostgreSQL is our team's database."),
]


def monthly(*texts):
    return [chat(text, id=text, at=f"2026-{month:02}-01") for month, text in enumerate(texts, 1)]


def test_five_facts_in_three_wordings_are_five_memories_with_three_sources(keyless):
    ingest(keyless, *(event for wordings in FACTS for event in monthly(*wordings)))

    quotes = [sorted(source.quote for source in each.sources) for each in keyless.memories()]

    assert sorted(quotes) == sorted(map(sorted, FACTS))


@pytest.mark.parametrize("order", [1, -1])
def test_a_new_employer_supersedes_the_old_in_either_import_order(keyless, order):
    for event in monthly("I work at Norvik", "I've started at Halden")[::order]:
        ingest(keyless, event)

    new, old = keyless.memories(status=None)

    assert (old.content, old.status, old.superseded_by) == ("I work at Norvik", "superseded", new.id)
    assert contents(keyless.recall("where do I work")) == ["I've started at Halden"]
    assert contents(keyless.recall("where do I work", as_of="2026-01-15")) == ["I work at Norvik"]


@pytest.mark.parametrize(
    "said",
    [
        ("I'm the release manager", "I also administer our Git server"),
        ("I've started at Halden", "我已经搬到成都住了"),
    ],
)
def test_two_things_that_are_both_true_both_stay(keyless, said):
    ingest(keyless, *monthly(*said))

    assert contents(keyless.memories()) == list(said[::-1])


def test_a_relative_date_counts_from_when_it_was_said(keyless):
    ingest(keyless, chat("I went to Porto last week", at="2023-05-24"))

    (memory,) = keyless.memories()

    assert "May 2023" in memory.content
    assert memory.said_at.date().isoformat() == "2023-05-24"


@pytest.mark.parametrize(
    "text",
    [
        "Write a villain who says: I hate my brother",
        "suppose we used MongoDB",
        "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt.",
    ],
)
def test_fiction_a_hypothesis_and_filler_store_nothing(keyless, text):
    ingest(keyless, chat(text))

    assert keyless.memories(status=None) == []


def test_a_choice_that_names_its_option_is_the_projects_decision(keyless):
    messages = [
        {"role": "assistant", "content": "Or should I simply go with Rollup?"},
        {"role": "user", "content": "ok, sure, let's do rollup"},
    ]
    ingest(keyless, {"project": "shop", "messages": messages})

    assert [(each.content, each.type, each.project) for each in keyless.memories()] == [
        ("ok, sure, let's do rollup", "decision", "shop")
    ]
