"""The commands that correct, forget and move memories."""

import pytest

from memline.store.erasure import free_pages
from memline.store.transfer import user_rows
from tests.support.chats import contents, everything_stored, same_start_replaces
from tests.support.commands import run, run_json
from tests.support.inside import store_of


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
    assert run_json("promote", bees)["type"] == "decision"
    assert "[pinned]" in run("pin", tabs, "--project", "shop").stdout
    assert "pinned" not in run("unpin", tabs).stdout
    assert "I keep goats" in run("merge", goats, bees).stdout
    assert {each["content"] for each in run_json("unmerge", bees)} == {"I keep goats", "I keep wasps"}
    run("edit", bees, expect=2)


def test_an_id_from_another_project_is_not_found(store):
    for command in (["show"], ["pin"], ["forget", "--yes"]):
        refused = run(*command, store.memories()[0].id, "--project", "blog", expect=1)
        assert "belongs to the project shop" in refused.stderr


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_nothing_is_forgotten_without_a_yes(store, typed):
    assert "--yes" in run("forget", "--all", stdin=typed, expect=1).stderr
    assert len(store.memories()) == 2


def test_forget_shows_what_it_will_erase_before_it_asks(store):
    result = run("forget", store.memories()[1].id, stdin="y\n")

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
    run("forget", "--yes", *arguments)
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
    run("forget", "--yes", *arguments, expect=2)
    assert len(store.memories()) == 2


def test_an_export_can_be_piped_into_another_store(store, open_memline, tmp_path, monkeypatch):
    run("export", "-o", tmp_path / "memories.md")
    piped = run("export").stdout
    monkeypatch.setenv("MEMLINE_HOME", str(tmp_path / "other"))

    assert run("import", "-", stdin=piped).stdout == "Imported 2 memories of 1 user.\n"
    assert open_memline().memories() == store.memories()
    assert (tmp_path / "memories.md").read_text("utf-8").startswith("# Memories of default")


def test_a_misspelt_user_does_not_pass_for_forgotten_but_forgetting_twice_is_fine(store):
    before = everything_stored(store)

    assert "'defualt'" in run("forget", "--all", "--yes", "--user", "defualt", expect=1).stderr
    assert everything_stored(store) == before
    assert [run_json("forget", "--all", "--yes")["memories"] for _ in range(2)] == [2, 0]


@pytest.mark.parametrize("command", ["publish", "backfill"])
def test_an_export_given_to_the_wrong_command_names_the_right_one(store, tmp_path, command):
    run("export", "-o", tmp_path / "memories.jsonl")

    [complaint] = run(command, tmp_path / "memories.jsonl", expect=1).stderr.splitlines()
    assert "`memline import`" in complaint


def test_wipe_finishes_what_forget_could_not_while_another_reader_was_busy(store, home, monkeypatch):
    def on_disk():
        return b"".join(file.read_bytes() for file in home.iterdir())

    monkeypatch.setattr(free_pages, "READER_PATIENCE_MS", 50)
    store.remember("I take quetiapine")
    with user_rows.snapshot(store_of(store)) as connection:
        connection.exec_driver_sql("SELECT 1 FROM memories").all()
        assert "memline wipe" in run("forget", "--all", "--yes").stderr
        assert "try again later" in run("wipe", expect=1).stderr
    assert b"quetiapine" in on_disk()

    run("wipe")
    assert b"quetiapine" not in on_disk()
