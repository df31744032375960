"""Moving memories between projects, and learning what a correction did."""

import pytest

from memline import ChangedError, NotFoundError
from tests.support.chats import chat, contents, ingest, same_start_replaces

OLD, NEW = "Our database is MySQL.", "Our database is PostgreSQL."


@pytest.fixture(autouse=True)
def judged(claude):
    claude.judge = same_start_replaces


def test_a_moved_memory_is_compared_with_those_there_and_the_changes_say_so(memline):
    old = memline.remember(OLD, project="shop", at="2026-01-01")
    new = memline.remember(NEW, project="blog", at="2026-02-01")
    memline.remember(OLD, user="someone-else")
    [mark] = memline.changes(limit=1)
    assert [each.project for each in memline.move(new.id, project="shop")] == ["shop"]
    assert contents(memline.recall("which database?", project="shop")) == [NEW]
    assert memline.recall("which database?", project="blog") == []
    done = {(each.memory_id, each.action) for each in memline.changes(after=mark.number)}
    assert done == {(new.id, "moved"), (new.id, "replaced"), (old.id, "superseded")}


def test_what_a_memory_superseded_does_not_come_back_when_it_leaves(memline):
    old = memline.remember(OLD, project="shop", at="2026-01-01")
    new = memline.remember(NEW, project="shop", at="2026-02-01")
    memline.move(new.id, project="blog")
    assert memline.get(old.id).status == "superseded"
    memline.move(new.id, project="shop")
    assert memline.get(old.id).superseded_by == new.id


def test_the_same_words_from_two_projects_become_one_user_wide_memory(memline):
    ingest(memline, chat(OLD, id="a", project="shop"), chat(OLD, id="b", project="blog"))
    ids = [each.id for each in memline.memories()]
    with pytest.raises(NotFoundError):
        memline.move([*ids, "0" * 12], project=None)
    assert len(memline.memories()) == 2
    memline.move(ids, project=None)
    memline.remember(OLD)
    [memory] = memline.memories()
    assert (memory.project, len(memory.sources)) == (None, 3)


def test_a_correction_of_a_memory_that_has_changed_is_refused(open_memline, clock):
    memline = open_memline(clock=clock)
    read = memline.remember(OLD)
    edited = memline.edit(read.id, content=NEW, if_unchanged=read.version)
    with pytest.raises(ChangedError):
        memline.edit(read.id, content="Our database is Oracle.", if_unchanged=read.version)
    assert memline.confirm(read.id, if_unchanged=edited.version).content == NEW
