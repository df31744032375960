"""Reading known messages again on purpose."""

from tests.support.chats import chat, contents, everything_stored
from tests.support.fake_claude_answers import every_sentence
from tests.support.servers import sqlite_only

DATABASE, EDITOR, CITY = "Our database is MySQL.", "My editor is Helix.", "I live in Porto."


def rewriting(turns):
    return [m | {"quote": m["content"], "content": f"Said: {m['content']}"} for m in every_sentence(turns)]


def by_content(memline):
    return {memory.content: memory for memory in memline.memories(status=None)}


def test_it_replaces_the_earlier_reading_and_keeps_the_ids_of_what_is_found_again(memline, claude, history):
    path = history(chat(DATABASE, EDITOR, CITY))
    memline.backfill(path)
    before = by_content(memline)
    claude.extract = lambda _: [
        {"content": DATABASE},
        {"content": "The user edits in Helix.", "quote": EDITOR},
    ]
    claude.judge = lambda earlier, later: "repeats" if "Helix" in earlier and "Helix" in later else "coexists"

    memline.backfill(path, again=True)

    assert {text: (memory.id, len(memory.sources)) for text, memory in by_content(memline).items()} == {
        DATABASE: (before[DATABASE].id, 1),
        "The user edits in Helix.": (before[EDITOR].id, 1),
    }


@sqlite_only
def test_a_memory_keeps_the_sources_that_were_not_read_again(memline, claude, history):
    path = history(chat(DATABASE, id="a"))
    memline.backfill([path, history(chat(DATABASE, id="b"))])
    claude.extract = lambda _: []

    memline.backfill(path, again=True)

    assert [source.conversation_id for source in by_content(memline)[DATABASE].sources] == ["b"]


@sqlite_only
def test_it_can_give_an_undated_chat_its_date(memline, history):
    path = history({"messages": [{"role": "user", "content": CITY}]})
    assert memline.backfill(path).undated == 1

    memline.backfill(path, again=True, date="2021-05-01")

    assert [source.said_at.year for source in by_content(memline)[CITY].sources] == [2021]


def test_it_undoes_no_edit_pin_or_forgetting(memline, claude, history):
    path = history(chat(DATABASE, EDITOR, CITY, "We deploy on Tuesdays."))
    memline.backfill(path)
    first = by_content(memline)
    memline.edit(first[DATABASE].id, content="Our database is MariaDB.")
    memline.pin(first[EDITOR].id)
    memline.forget([first[CITY].id])
    claude.extract = rewriting
    claude.requests.clear()

    memline.backfill(path, again=True)

    after = by_content(memline)
    assert set(after) == {"Our database is MariaDB.", EDITOR, "Said: We deploy on Tuesdays."}
    assert (after[EDITOR].id, after[EDITOR].pinned) == (first[EDITOR].id, True)
    assert "Porto" not in everything_stored(memline) + str(claude.requests)


def test_one_that_was_cut_short_goes_on_and_one_that_finished_starts_over(memline, claude, clock, history):
    path = history(chat(DATABASE, id="a"), chat(EDITOR, id="b"))
    memline.backfill(path)
    claude.extract = rewriting
    memline.backfill(path, again=True, max_cost=0)
    memline.backfill(history(chat(DATABASE, id="a")))
    claude.requests.clear()
    clock.advance(minutes=1)

    resumed = memline.backfill(path, again=True)

    assert (resumed.new_messages, resumed.resumed, len(claude.requests_for("extract"))) == (0, 1, 1)
    assert sorted(contents(memline.memories())) == [f"Said: {EDITOR}", f"Said: {DATABASE}"]
    clock.advance(minutes=1)
    assert memline.backfill(path, again=True).new_messages == 2
