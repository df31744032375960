"""A conversation leaves a hand-off, and the next one in its project starts from it."""

import pytest

from memline import Handoff
from memline.store.tables.derived import derived
from tests.support.chats import everything_stored, ingest, same_start_replaces, talk
from tests.support.inside import writing

ASKED = "Why does the upload test hang on the build server?"
ANSWER = "The test waited on a socket that was never closed. I closed it in the fixture."
ACTIVITY = {
    "branch": "fix-upload",
    "commits": ["1a2b3c4 Close the socket"],
    "files": ["tests/conftest.py"],
    "todo": ["Backport the fix"],
}


@pytest.fixture
def memline(claude, clock, open_memline):
    """On SQLite only, with a model that finds nothing. Tests of SQL ask for `database` first."""
    claude.extract, claude.handoff = lambda turns: [], lambda turns: None
    return open_memline(clock=clock)


def handoff(memline):
    return memline.conversations()[0].handoff


def test_the_next_conversation_starts_from_the_latest_in_full_and_a_few_in_brief(database, memline):
    for day in range(1, 7):
        memline.publish(
            talk(
                f"Rename widget {day} everywhere", "Done.", id=f"c{day}", at=f"2026-02-0{day}", project="shop"
            )
        )
    memline.publish(
        talk(
            ASKED, ANSWER, "ok, commit", "Committed as 1a2b3c4.", id="last", project="shop", activity=ACTIVITY
        )
    )
    scripted = talk(
        "Review this diff for style",
        "It reads well, with two small remarks.",
        id="bot",
        at="2026-04-01",
        project="shop",
    )
    scripted["messages"][0]["scripted"] = True
    memline.publish(scripted)

    start = memline.context(project="shop")

    assert start.system.split("\n")[2:-2] == [
        "Last conversation (2026-03-01):",
        f"- Asked: {ASKED}",
        f"- The assistant reported: {ANSWER}",
        "- Left open: Backport the fix",
        "- Branch: fix-upload",
        "- Committed: 1a2b3c4 Close the socket",
        "- Changed: conftest.py",
        "Conversations before that:",
        *(f"- Rename widget {day} everywhere (2026-02-0{day})" for day in (6, 5, 4)),
    ]
    assert memline.context(project="shop", exclude=start.other_ids).system == ""
    assert "Asked: Rename widget 6" in memline.context(project="shop", conversation_id="last").system
    assert memline.context(project="blog").system + memline.context().system == ""


def test_it_follows_the_conversation_however_its_parts_arrive(memline):
    whole = talk(ASKED, ANSWER, "Now speed up the import job", "It reads in batches of 500 and takes 4 s.")
    memline.publish(whole | {"messages": whole["messages"][:2], "activity": ACTIVITY})
    memline.publish(whole | {"messages": whole["messages"][2:], "completed_at": "2026-03-02", "activity": {}})
    memline.publish(whole | {"messages": whole["messages"][:2], "activity": ACTIVITY})

    assert handoff(memline) == Handoff(
        asked=ASKED,
        asked_last="Now speed up the import job",
        outcome="It reads in batches of 500 and takes 4 s.",
    )


def test_a_language_models_account_is_used_for_as_long_as_it_covers_the_end(database, memline, claude):
    claude.handoff = lambda turns: {"asked": "Fix the hang", "outcome": "Fixed.", "open": ["Tell Ops"]}
    ingest(memline, talk(ASKED, ANSWER, activity=ACTIVITY))
    told = handoff(memline)
    assert (told.asked, told.outcome, told.open, told.branch) == (
        "Fix the hang",
        "Fixed.",
        ["Tell Ops"],
        "fix-upload",
    )

    memline.publish(
        talk(ASKED, ANSWER, "Tell Ops about it", "I posted the cause in their channel.", at="2026-03-02")
    )
    assert handoff(memline).outcome == "I posted the cause in their channel."

    claude.handoff = lambda turns: {"asked": "Tell Ops", "outcome": "Ops know."}
    memline.drain()
    assert (handoff(memline).asked, handoff(memline).outcome, handoff(memline).open) == (
        "Fix the hang",
        "Ops know.",
        [],
    )


def test_secrets_stay_out_of_it_and_it_is_bounded(memline):
    key = "sk-ant-api03-" + "Ab1" * 30
    files = [f"src/module_{n}.py" for n in range(500)]
    memline.publish(
        talk(ASKED, ANSWER, activity={"commits": [f"Rotate {key}", "word " * 150], "files": files})
    )

    assert key not in everything_stored(memline)
    assert (handoff(memline).files, len(handoff(memline).commits[1])) == (files[-50:], 200)


@pytest.mark.parametrize("what", ["memory", "conversation"])
def test_forgetting_reaches_it_and_survives_a_second_import(memline, claude, what):
    said = "Our billing partner is Quillfeather."
    claude.extract = lambda turns: [{"content": said}]
    claude.handoff = lambda turns: {"asked": "Connect Quillfeather", "outcome": "Quillfeather is connected."}
    event = talk(
        f"{said} Please write a client for their API.",
        "I wrote the client and its tests.",
        activity={"commits": ["Call Quillfeather"]},
    )
    ingest(memline, event)
    assert "Quillfeather" in handoff(memline).outcome

    if what == "memory":
        memline.forget([memline.memories()[0].id])
    else:
        memline.forget_conversation("c1")
    ingest(memline, event)

    assert "Quillfeather" not in everything_stored(memline)


def test_an_overview_repeats_no_memory_through_it_and_nothing_that_was_reversed(memline, claude):
    said = "Our orders database is PostgreSQL."
    claude.extract, claude.judge = lambda turns: [{"content": said}], same_start_replaces
    ingest(memline, talk(said, "I added a PostgreSQL service to the compose file.", project="shop"))
    assert memline.context(project="shop").system.count(said) == 1
    assert "compose file" in memline.context(project="shop").system

    memline.remember("Our orders database is MySQL.", project="shop")

    assert "PostgreSQL" not in memline.context(project="shop").system


def test_what_the_user_took_back_is_not_handed_on(memline, claude):
    said = "I work at Norvik."
    claude.extract = lambda turns: [{"content": said}] if said in turns[0].text else []
    ingest(memline, talk(f"{said} Draft a note to my team.", "Here is a note to your Norvik team."))

    ingest(
        memline,
        talk("Forget that I work at Norvik.", "I will not mention it again.", id="c2", at="2026-03-02"),
    )

    assert "Norvik" not in memline.context().system + str(memline.conversations())


def test_without_history_there_is_none(memline, claude, open_memline):
    claude.handoff = lambda turns: {"asked": "Fix the hang"}
    unkept = open_memline(keep_history=False)

    ingest(unkept, talk(ASKED, ANSWER, activity=ACTIVITY))

    assert not any(text in everything_stored(unkept) for text in ("hang", "socket", "fix-upload"))


def test_an_anchor_from_before_history_stands_in_until_its_conversation_is_imported_again(memline, clock):
    body = {"goal": "Fix the hang", "follow_ups": ["Tell Ops"]}
    with writing(memline) as connection:
        anchor = {"user_id": "default", "kind": "anchor", "scope": "shop", "key": "c1"}
        connection.execute(derived.insert().values(**anchor, at=clock(), body=body))
    assert "- Asked: Fix the hang\n- Left open: Tell Ops" in memline.context(project="shop").system

    memline.publish(talk(ASKED, ANSWER, project="shop"))

    assert "Fix the hang" not in memline.context(project="shop").system
