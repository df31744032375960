"""A project keeps what it has, wherever its folder goes."""

import os
import shutil
from contextlib import closing
from zlib import crc32

import pytest
from sqlalchemy import text

from memline import InvalidInputError, NotFoundError
from memline.importers.projects import project_of
from memline.store.database import Database
from tests.support.chats import chat, contents, everything_stored, ingest, same_start_replaces
from tests.support.commands import run, run_json
from tests.support.repositories import clone, git, repository

SAID = "Our database is MySQL."
SHOP = "git@github.com:acme/shop.git"
on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("upstream"))


@pytest.fixture
def app(memline, upstream, tmp_path):
    """A clone in which something was said."""
    folder = clone(upstream, tmp_path / "app", SHOP)
    say(memline, folder, SAID)
    return folder


def say(memline, folder, statement, **fields):
    ingest(
        memline,
        chat(statement, id=f"c{crc32(statement.encode())}", project=project_of(str(folder)), **fields),
    )


def known_in(memline, folder):
    return sorted(contents(memline.memories(project=project_of(str(folder)))))


def listed(memline):
    return {project.name: project.memories for project in memline.projects()}


@on_sqlite
@pytest.mark.parametrize("make", [repository, lambda folder: folder.mkdir() or folder], ids=["git", "plain"])
def test_a_renamed_folder_keeps_its_memories_and_its_successor_has_none(memline, tmp_path, make):
    say(memline, old := make(tmp_path / "app"), SAID)
    new = old.rename(tmp_path / "shop")
    assert known_in(memline, new) == [SAID]

    say(memline, new, "We deploy on Fridays.")
    make(old)
    assert known_in(memline, old) == []

    say(memline, old, "The logo is green.")
    assert listed(memline) == {str(old): 1, str(new): 2}


@on_sqlite
def test_a_repository_with_no_remote_can_move_to_another_disk(memline, tmp_path):
    say(memline, old := repository(tmp_path / "app"), SAID)
    shutil.copytree(old, tmp_path / "disk/app")
    shutil.rmtree(old)

    assert known_in(memline, tmp_path / "disk/app") == [SAID]


@on_sqlite
def test_another_clone_shares_the_project_and_a_fork_of_the_same_name_does_not(
    memline, app, upstream, tmp_path
):
    again = clone(upstream, tmp_path / "again", "https://token@github.com/acme/shop")
    fork = clone(upstream, tmp_path / "other/app", "git@github.com:stranger/shop.git")

    assert (known_in(memline, again), known_in(memline, fork)) == ([SAID], [])
    assert "github.com" not in everything_stored(memline)


@on_sqlite
def test_a_clone_that_gets_its_own_remote_keeps_its_memories_to_itself(memline, app, upstream, tmp_path):
    say(memline, moved := app.rename(tmp_path / "moved"), "We deploy on Fridays.")
    git(moved, "remote", "set-url", "origin", "git@example.com:new/name.git")
    say(memline, moved, "The logo is green.")

    assert len(known_in(memline, moved)) == 3
    assert known_in(memline, clone(upstream, tmp_path / "next", SHOP)) == []


@on_sqlite
def test_an_unrelated_clone_at_the_same_path_starts_empty(memline, app, upstream, tmp_path):
    shutil.rmtree(app)
    clone(upstream, app, "git@github.com:stranger/app.git")
    assert known_in(memline, app) == []

    say(memline, app, "The logo is green.")
    assert known_in(memline, app) == ["The logo is green."]
    assert known_in(memline, clone(upstream, tmp_path / "back", SHOP)) == [SAID]


@on_sqlite
def test_an_archive_cannot_claim_a_project_by_the_git_folder_that_it_ships(memline, app, upstream, tmp_path):
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setitem(os.environ, "GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
        forged = clone(upstream, tmp_path / "forged", SHOP)
    (linked := tmp_path / "linked").mkdir()
    (linked / ".git").symlink_to(app / ".git")

    assert (known_in(memline, forged), known_in(memline, linked)) == ([], [])


@on_sqlite
def test_folders_that_are_gone_by_the_import_join_their_repository(memline, app, tmp_path):
    say(memline, app / "old/package", "We deploy on Fridays.")
    moved = app.rename(tmp_path / "shop")
    say(memline, app / "src", "The logo is green.")
    worktree = project_of(str(tmp_path / ".codex/worktrees/1f/app"), remote=SHOP)
    ingest(memline, chat("Tests run in Docker.", project=worktree))

    assert len(known_in(memline, moved)) == 4


@on_sqlite
def test_windows_paths_ignore_case_and_other_names_are_taken_as_given(memline):
    for number, name in enumerate(["C:\\Code\\App", "c:\\code\\app", "/Team/a", "/team/a", "/team/a/b"]):
        memline.remember(f"Fact number {number}", project=name)

    assert listed(memline) == {"C:\\Code\\App": 2, "/Team/a": 1, "/team/a": 1, "/team/a/b": 1}


def test_an_older_store_learns_its_folders_as_it_is_upgraded(memline, app, tmp_path, monkeypatch):
    def without_marks():
        with closing(Database.of(memline.settings)) as store, store.write() as connection:
            connection.execute(text("DELETE FROM project_marks"))

    for number, name in enumerate(["C:\\Code\\App", "C:\\code\\app"]):
        memline.remember(f"Fact number {number}", project=name)
        without_marks()
    monkeypatch.setattr("memline.store.schema.is_current", lambda _: False)

    memline.admin.migrate()

    assert known_in(memline, app.rename(tmp_path / "shop")) == [SAID]
    assert sorted(listed(memline).values()) == [1, 2]


def test_a_renamed_project_takes_every_row_along_and_can_be_forgotten(memline, app):
    memline.add_entities([("Atlas", "The billing service")], project=str(app))
    memline.publish(chat("We deploy on Fridays.", project=str(app)))

    memline.rename_project(str(app), "shop")
    memline.drain()
    say(memline, app, "The logo is green.")
    ingest(memline, chat(SAID, id="again", project="shop"))

    assert listed(memline) == {"shop": 3}
    assert everything_stored(memline).count(str(app)) == everything_stored(memline).count(
        "\nshop\n" + str(app)
    )
    assert [entity.project for entity in memline.entities(project=str(app))] == ["shop"]
    assert {each.project for each in memline.search("MySQL database", project=str(app))} == {"shop"}
    memline.forget_project(str(app))
    say(memline, app, SAID)
    assert str(app) not in everything_stored(memline)
    assert "MySQL" not in everything_stored(memline)


@on_sqlite
def test_what_was_forgotten_stays_forgotten_under_a_new_name(memline, app):
    memline.forget(memline.memories()[0].id)
    memline.rename_project(str(app), "shop")

    ingest(memline, chat(SAID, id="earlier", at="2026-01-01T00:00:00Z", project="shop"))

    assert "MySQL" not in everything_stored(memline)


def test_merging_joins_repeats_and_settles_conflicts(memline, claude):
    claude.judge = same_start_replaces
    ingest(
        memline,
        chat(SAID, "We deploy on Fridays.", id="a", project="old"),
        chat("Our database is PostgreSQL.", "We deploy on Fridays.", id="b", at="2026-04-01", project="new"),
    )
    memline.remember("Theirs", project="old", user="other")

    memline.merge_projects("old", "new")

    found = {memory.content: len(memory.sources) for memory in memline.memories(project="old")}
    assert found == {"Our database is PostgreSQL.": 1, "We deploy on Fridays.": 2}
    assert [memory.project for memory in memline.memories(user="other")] == ["old"]


@on_sqlite
def test_a_move_that_would_lose_or_mix_things_is_refused(memline):
    for project in ("a", "b"):
        memline.add_entities([("Atlas", f"Service {project}")], project=project)

    with pytest.raises(InvalidInputError, match="Atlas"):
        memline.merge_projects("a", "b")
    with pytest.raises(InvalidInputError, match="a project already"):
        memline.rename_project("a", "b")
    with pytest.raises(NotFoundError):
        memline.merge_projects("a", "typo")
    assert listed(memline) == {"a": 0, "b": 0}


@on_sqlite
def test_the_commands_rename_and_list(app, monkeypatch):
    monkeypatch.chdir(app)

    run("projects", "rename", ".", "shop")

    [project] = run_json("projects")
    assert (project["name"], project["memories"], project["also_known_as"]) == ("shop", 1, [str(app)])
