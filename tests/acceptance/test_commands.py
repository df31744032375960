"""The command line, as a person uses it."""

import json
import subprocess
import sys

import pytest

from tests.support import commands, reference
from tests.support.chats import chat, same_start_replaces
from tests.support.processes import run
from tests.support.servers import ROOT


def test_the_demo_shows_a_reversal_a_repeat_and_a_recall():
    tour = subprocess.run(
        [sys.executable, ROOT / "examples/demo/tour.py"], capture_output=True, encoding="utf-8", check=True
    )

    _, listed, now, then, chinese, shown = tour.stdout.split("\n# ")[1:]
    assert [line for line in listed.splitlines() if "going with MySQL" in line and "superseded by" in line]
    assert "hate" not in listed
    assert ("PostgreSQL" in now, "going with" in now) == (True, False)
    assert ("going with" in then, "PostgreSQL" in then) == (True, False)
    assert ("成都" in chinese, "杭州" in chinese) == (True, False)
    assert ("conversation style" in shown, "conversation review" in shown) == (True, True)


def test_publish_keeps_the_valid_events_and_names_the_bad_line(claude, open_memline):
    claude.judge = same_start_replaces
    events = [
        chat("Our database is \x1b[31mMySQL.", id="a", at="2026-01-01"),
        {"messages": [{"role": "user", "content": 7}]},
        chat("Our database is PostgreSQL.", id="b", at="2026-02-01"),
    ]

    done = run("publish", "-", "--user", "ada", stdin="\n".join(map(json.dumps, events)), expect=1)

    assert "line 2" in done.stderr
    assert "messages[0].content" in done.stderr
    assert "claude" in done.stdout
    [hit] = commands.run_json("recall", "which database?", "--user", "ada")
    assert hit["score"] > 0
    assert hit["memory"]["sources"][0] | {"origin": None} == {
        "conversation_id": "b",
        "message_id": "m0",
        "said_at": "2026-02-01T00:00:00Z",
        "quote": "Our database is PostgreSQL.",
        "origin": None,
        "general": False,
        "metadata": {},
    }
    listed = commands.run("list", "--all", "--user", "ada").stdout
    assert ("MySQL" in listed, "\x1b" in listed) == (True, False)
    assert commands.run_json("status")["events"] == {"pending": 0, "done": 2, "failed": 0}


def test_a_failed_event_is_shown_and_can_be_retried(claude, open_memline):
    claude.fail_next("refusal")

    published = commands.run("publish", "-", stdin=json.dumps(chat("We deploy on Tuesdays.")), expect=1)

    assert "memline retry" in published.stderr
    assert "event 1 at extract" in commands.run("status").stdout
    assert "1 done" in commands.run("retry").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["publish", "missing.json"], 1, "missing.json cannot be read"),
        (["show", "abcd"], 1, "there is no memory"),
        (["remember", " "], 1, "nothing to remember"),
        (["recall", "x", "--as-of", "soon"], 2, "is not a time"),
    ],
)
def test_bad_input_gets_a_message(arguments, status, message):
    done = commands.run(*arguments, expect=status)

    assert (done.stdout, message in done.stderr) == ("", True)


@pytest.mark.parametrize("command", ["--help", "status"])
def test_light_commands_load_no_model(command):
    imported = run(command, PYTHONPROFILEIMPORTTIME="1").stderr

    assert "typer" in imported
    assert [
        name for name in ("onnxruntime", "torch", "anthropic", "celery") if f" {name}\n" in imported
    ] == []


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.name)
def test_the_reference_is_current(page):
    assert page.read_text("utf-8") == reference.PAGES[page](), "run `make reference`"
