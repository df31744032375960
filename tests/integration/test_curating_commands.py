"""The commands that correct, forget and move memories."""

import json

import pytest
from typer.testing import CliRunner

from memline import InvalidInputError, NotFoundError
from memline.cli.app import app
from tests.support.chats import contents, same_start_replaces


def run(*arguments, typed=""):
    return CliRunner().invoke(app, [str(each) for each in arguments], input=typed, catch_exceptions=False)


@pytest.fixture
def store(claude, open_memline):
    memline = open_memline()
    memline.remember("I keep bees", at="2026-01-01")
    memline.remember("Tabs, not spaces", project="shop", at="2026-01-02")
    return memline


def test_each_correction_prints_the_memory_as_it_now_stands(store, claude):
    claude.judge = same_start_replaces
    tabs, bees = (each.id[:8] for each in store.memories())
    goats = store.remember("I keep goats", at="2026-02-01").id[:8]

    assert f"superseded by {bees}" in run("restore", bees).stdout
    assert "I keep wasps" in run("edit", bees, "I keep wasps", "--type", "temporary").stdout
    assert json.loads(run("promote", bees, "--json").stdout)["type"] == "decision"
    assert "[pinned]" in run("pin", tabs, "--project", "shop").stdout
    assert "pinned" not in run("unpin", tabs).stdout
    assert "I keep goats" in run("merge", goats, bees).stdout
    assert run("edit", bees).exit_code == 2


def test_an_id_from_another_project_is_not_found(store):
    for command in (["pin"], ["forget", "--yes"]):
        with pytest.raises(NotFoundError):
            run(*command, store.memories()[0].id, "--project", "blog")


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_nothing_is_forgotten_without_a_yes(store, typed):
    with pytest.raises(InvalidInputError, match="--yes"):
        run("forget", "--all", typed=typed)
    assert len(store.memories()) == 2


def test_forget_shows_what_it_will_erase_before_it_asks(store):
    result = run("forget", store.memories()[1].id, typed="y\n")

    assert "I keep bees" in result.stderr
    assert result.stdout == "Forgot 1 memory and 1 source.\n"


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (["--project", "shop"], ["I keep bees"]),
        (["--all", "--project", "shop"], ["I keep bees"]),
        (["--all"], []),
    ],
)
def test_a_project_narrows_what_is_forgotten(store, arguments, left):
    assert run("forget", "--yes", *arguments).exit_code == 0
    assert contents(store.memories()) == left


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--all", "--project", ""],
        ["--all", "abcd"],
        ["--all", "--conversation", "c1"],
        ["--conversation", ""],
    ],
)
def test_an_unclear_request_to_forget_is_a_usage_error(store, arguments):
    assert run("forget", "--yes", *arguments).exit_code == 2
    assert len(store.memories()) == 2


def test_an_export_can_be_piped_into_another_store(store, open_memline, tmp_path, monkeypatch):
    run("export", "-o", tmp_path / "memories.md")
    piped = run("export").stdout
    monkeypatch.setenv("MEMLINE_HOME", str(tmp_path / "other"))

    assert run("import", "-", typed=piped).stdout == "Imported 2 memories of 1 user.\n"
    assert open_memline().memories() == store.memories()
    assert (tmp_path / "memories.md").read_text("utf-8").startswith("# Memories of default")
