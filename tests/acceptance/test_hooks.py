import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from memline.integrations.hooks import line
from memline.integrations.hooks.state import HookState
from tests.support.chats import contents
from tests.support.claude_code import ClaudeCode, dismiss, residents
from tests.support.commands import run, run_json
from tests.support.servers import eventually

DATABASE = "The orders database is PostgreSQL."


@pytest.fixture
def code(tmp_path, home, monkeypatch):
    code = ClaudeCode(tmp_path, home)
    monkeypatch.setenv("MEMLINE_HOOK_SECONDS", "300")
    yield code
    code.settle()


@pytest.fixture
def store(claude, open_memline):
    run("backend", "claude")
    return open_memline()


def test_the_installed_command_works_anywhere_and_its_work_outlives_claude_code(
    code, claude, open_memline, tmp_path, monkeypatch
):
    code.home = tmp_path / "it's my $HOME"
    monkeypatch.setenv("MEMLINE_HOME", str(code.home))
    run("hooks", "install", "--user", "u1", "--backend", "claude")
    (code.project / "memline.py").write_text("raise SystemExit(2)")
    code.say("s1", DATABASE)
    bare = {name: value for name, value in os.environ.items() if name not in ("MEMLINE_HOME", "VIRTUAL_ENV")}
    with subprocess.Popen(
        code.installed("SessionEnd"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=code.project,
        env=bare | {"PATH": "", "PYTHONPATH": str(code.project)},
        start_new_session=True,
    ) as parent:
        assert parent.communicate(code.payload("SessionEnd", reason="exit").encode()) == (b"", b"")
    with suppress(ProcessLookupError):
        os.killpg(parent.pid, signal.SIGKILL)
    code.settle()
    assert (parent.returncode, code.failures()) == (0, [])
    assert contents(open_memline(home=code.home).memories(user="u1")) == [DATABASE]
    assert "Removed" in run("hooks", "uninstall").stdout
    assert json.loads(code.settings.read_text()) == {}


def test_a_start_picks_up_a_conversation_that_never_ended_but_not_what_was_injected(code, store):
    store.remember(DATABASE)
    block = code.ask()
    assert DATABASE in block, code.failures()
    code.say("s1", f"{block}\nMy editor is Helix.")
    code.say("s1", DATABASE, kind="assistant")
    code.hook("SessionStart", "s2", source="startup")
    code.settle()
    assert {each.content: len(each.sources) for each in store.memories()} == {
        DATABASE: 1,
        "My editor is Helix.": 1,
    }


def test_a_script_gets_no_memories_unless_it_asks(code, store, monkeypatch):
    store.remember(DATABASE)
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert code.ask() == ""
    monkeypatch.setenv("MEMLINE_HOOK_SCRIPTS", "true")
    assert DATABASE in code.ask()


def test_whatever_goes_wrong_the_hook_is_silent_and_status_says_why(code, home):
    for data in (b"", b"\xff private", b"[" * 100_000, b'{"hook_event_name": "SessionEnd"}'):
        assert code.send(data, "--no-such-option") == b""
    assert code.hook("Notification") == ""
    (home / "memline.toml").write_text("private =")
    assert code.ask("private words") == ""
    (home / "memline.toml").unlink()
    failures = run_json("status")["hook_failures"]
    assert [(each["hook"], each["times"]) for each in failures] == [
        ("UserPromptSubmit", 1),
        ("SessionEnd", 1),
        ("hook", 3),
    ]
    assert "private" not in (home / "hook-failures.log").read_text()
    assert "memline.toml cannot be read" in run("status").stdout


def test_a_home_that_cannot_be_written_does_not_fail_the_hook(code, home):
    home.write_text("a file")
    assert code.hook("SessionEnd") == code.ask() == ""


def test_a_handover_is_kept_while_the_settings_are_broken(code, home):
    home.mkdir()
    (home / "memline.toml").write_text("broken =")
    code.hook("PreCompact", trigger="auto")
    code.settle()
    assert [handover.transcript for _, handover in HookState(home).spool()] == [str(code.transcript("s1"))]


def modules_of(code, event, *options, **fields):
    """What the hook had imported when it exited."""
    script = (
        "import os, sys; out = os.dup(2); leave = os._exit\n"
        "os._exit = lambda status: (os.write(out, ' '.join(sys.modules).encode()), leave(status))\n"
        "from memline.cli import main; main()"
    )
    payload = code.payload(event, **fields)
    done = subprocess.run(
        [sys.executable, "-c", script, "hook", *options], input=payload, capture_output=True, text=True
    )
    assert "memline.cli" in done.stderr
    return done.stdout, set(done.stderr.split())


def test_no_hook_loads_a_model_and_the_end_hook_loads_no_framework(code, store, tmp_path, monkeypatch):
    store.remember(DATABASE)
    monkeypatch.setenv("MEMLINE_MODEL_CACHE", str(tmp_path / "no-models"))
    output, modules = modules_of(code, "UserPromptSubmit", prompt="Which orders database?")
    assert DATABASE in output
    assert not modules & {"typer", "onnxruntime", "anthropic", "celery", "structlog", "memline.ingest.runner"}
    assert not modules_of(code, "SessionEnd")[1] & {"typer", "pydantic", "sqlalchemy", "numpy"}


def test_a_prompt_starts_the_resident_process_and_so_does_the_next_after_it_is_killed(
    code, store, home, monkeypatch
):
    store.remember("Our release train leaves on Thursdays.")
    question = "我们的发布列车星期几出发？"  # It shares no word, so only a model finds it.
    monkeypatch.setenv("MEMLINE_RESIDENT_MINUTES", "5")
    try:
        with monkeypatch.context() as project:
            project.setenv("MEMLINE_KEEP_HISTORY", "false")
            project.setenv("MEMLINE_USER", "u2")
            assert code.ask(question, "private") == ""
        eventually(lambda: line.address_of(home))
        [resident] = residents(home)
        assert not {"MEMLINE_KEEP_HISTORY", "MEMLINE_USER", "ANTHROPIC_API_KEY"} & resident.environ().keys()
        eventually(lambda: line.ask(home, code.call("UserPromptSubmit", "s2", prompt=question)).text)
        output, modules = modules_of(code, "UserPromptSubmit", "--home", str(home), prompt=question)
        assert "Thursdays" in output
        assert not modules & {"json", "socket", "memline.config.home"}
        resident.kill()
        eventually(lambda: not residents(home))
        assert "Thursdays" in code.ask("When does the release train leave?", "s3")
        eventually(lambda: (address := line.address_of(home)) and address.pid != resident.pid)
    finally:
        dismiss(home)
    assert code.failures() == []


def test_a_frozen_store_is_given_up_on_and_nothing_counts_as_shown(code, store, home, monkeypatch):
    store.remember(DATABASE)
    store.close()
    with closing(sqlite3.connect(home / "memline.db")) as holder, monkeypatch.context() as patch:
        holder.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        patch.setenv("MEMLINE_HOOK_SECONDS", "2")
        assert code.ask() == ""
    assert "did not answer in 2 s" in code.failures()[0]
    assert HookState(home).visit("s1").shown == []
