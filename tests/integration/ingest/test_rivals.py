"""A statement meets the memory that is current, and correcting a rival leaves the past alone."""

from tests.support.chats import chat, contents, ingest, same_start_replaces

A, B = "Our database is PostgreSQL.", "Our database is MySQL."


def current(memline, as_of):
    return contents(memline.recall("which database?", as_of=as_of))


def test_an_old_value_said_again_supersedes_one_that_it_never_met(memline, claude):
    old, *later = "We meet every morning at noon", *(f"The standup is at 9:{day}0" for day in range(1, 6))
    claude.judge = lambda earlier, later: "replaces"
    for day, text in enumerate([old, *later], 1):
        memline.remember(text, at=f"2026-01-0{day}")
    assert not any({old, later[-1]} == {*p} for body in claude.requests for p in claude.pairs(body))

    memline.remember(old, at="2026-02-01")

    assert contents(memline.memories()) == [old]


def test_other_projects_do_not_crowd_out_the_rival_in_the_same_scope(memline, claude):
    claude.judge = lambda earlier, later: "repeats" if earlier == later else "replaces"
    for number in range(6):
        memline.remember(B, project=f"p{number}", at="2026-01-01")
    old = memline.remember("We keep our data in Oracle.", at="2026-02-01")

    new = memline.remember(B, at="2026-03-01")

    assert memline.get(old.id).superseded_by == new.id


def test_editing_a_memory_into_its_rivals_words_leaves_the_past_as_it_was(memline, claude):
    claude.judge = same_start_replaces
    old = memline.remember(A, at="2026-01-01")
    memline.remember(B, at="2026-03-01")

    memline.edit(old.id, content=B)

    assert [current(memline, at) for at in ("2026-02-01", "2026-04-01", None)] == [[A], [B], [B]]


def test_forgetting_a_rival_that_lost_by_position_leaves_the_past_as_it_was(memline, claude):
    claude.judge = same_start_replaces
    ingest(memline, chat(A, B, at="2026-01-01"), chat(B, id="again", at="2026-03-01"))

    memline.forget(memline.memories(status="superseded")[0].id)

    assert current(memline, "2026-02-01") == [B]


def test_two_old_values_that_never_met_are_compared_when_one_event_says_both(memline, claude):
    amber, birch, cedar = (f"Our database is {value}." for value in ("amber", "birch", "cedar"))
    claude.judge = lambda *pair: "replaces" if cedar in pair else "coexists"
    for text, at in ((amber, "2026-01-01"), (birch, "2026-02-01"), (cedar, "2026-03-01")):
        memline.remember(text, at=at)
    claude.judge = lambda earlier, later: "replaces"

    ingest(memline, chat(birch, amber, at="2026-04-01"))

    assert contents(memline.memories()) == [amber]
