"""The resident process, in a thread. The acceptance tests have a hook start it as a process."""

import json
import os
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from memline import UnavailableError
from memline.integrations.hooks import launcher, line, resident, watched_files
from memline.integrations.hooks.state import Handover, HookState
from tests.support.chats import contents, everything_stored
from tests.support.claude_code import ClaudeCode
from tests.support.commands import run
from tests.support.servers import eventually

EDITOR = "I always use Helix as my editor."


@pytest.fixture
def code(tmp_path, home, monkeypatch, open_memline):
    monkeypatch.setenv("MEMLINE_HOOK_SECONDS", "300")
    monkeypatch.setenv("MEMLINE_RESIDENT_MINUTES", "5")
    monkeypatch.setattr(resident, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr("memline.integrations.hooks.collector.REST_FACTOR", 0)
    monkeypatch.setattr(line, "KNOCK_SECONDS", 60)
    code = ClaudeCode(tmp_path, home)
    code.hook = lambda *event, **fields: line.ask(home, code.call(*event, **fields)).text
    return code


@pytest.fixture
def store(claude, open_memline):
    run("backend", "claude")
    return open_memline()


@contextmanager
def residing(home):
    thread = threading.Thread(target=resident.reside, args=(home,))
    thread.start()
    try:
        eventually(lambda: line.address_of(home))
        yield thread
    finally:
        launcher.stop(home)
        thread.join()


def end(code, session):
    HookState(code.home).hand_over(Handover(str(code.transcript(session)), "default"))
    code.hook("SessionEnd", session)


def test_a_second_terminal_knows_a_conversation_that_has_not_ended(code, home, open_memline):
    with residing(home):
        code.ask(EDITOR)
        code.say("s1", EDITOR)
        eventually(lambda: "Helix" in code.ask("Which editor do I use?", "s2"))
    assert code.failures() == []


def test_a_paid_model_reads_it_once_when_it_ends_or_another_starts(code, store, claude, home):
    with residing(home):
        for number, ending in enumerate([lambda: end(code, "s0"), lambda: code.hook("SessionStart", "new")]):
            code.ask(session=f"s{number}")
            for word in ("apples", "pears", "plums"):
                code.say(f"s{number}", f"Shop {number} sells {word}.")
                eventually(lambda said=f"Shop {number} sells {word}.": said in everything_stored(store))
            assert len(claude.requests_for("extract")) == number
            ending()
            eventually(lambda count=3 * (number + 1): len(store.memories()) == count)
    assert len(claude.requests_for("extract")) == 2


def test_a_project_that_turns_history_off_does_so_for_itself_alone(code, store, home, monkeypatch):
    with residing(home):
        with monkeypatch.context() as project:
            project.setenv("MEMLINE_KEEP_HISTORY", "false")
            code.ask(session="private")
        code.say("private", EDITOR)
        code.say("s1", "I live in Porto.")
        code.hook("SessionStart", source="startup")
        eventually(lambda: len(store.memories()) == 2)
    assert [each.conversation_id for each in store.conversations()] == ["s1"]


def test_it_reads_a_relayed_prompt_with_the_settings_of_the_hook(code, store, home, monkeypatch):
    def relay(user, session, event="UserPromptSubmit", **fields):
        payload = code.payload(event, session, prompt="Which editor do I use?", **fields)
        return line.relay(str(home), user, payload.encode())

    store.remember(EDITOR, user="u1")
    with residing(home):
        assert EDITOR in json.loads(relay("u1", "s1"))["hookSpecificOutput"]["additionalContext"]
        assert relay("", "s2") == b""
        left_to_the_hook = [relay("u1", "s3", "SessionEnd"), relay("u1", "s3", transcript_path="near.jsonl")]
        assert [*left_to_the_hook, line.relay(str(home), "u1", b"[")] == [None] * 3
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        assert relay("u1", "s4") == b""


def test_there_is_one_for_a_home_and_it_answers_only_who_can_read_its_file(code, store, home):
    with residing(home):
        address = line.address_of(home)
        resident.reside(home)
        assert line.address_of(home) == address
        assert Path(line.address_file(home)).stat().st_mode & 0o077 == 0
        with socket.create_connection((line.LOOPBACK, address.port)) as stranger:
            stranger.sendall(b"0" * len(address.knock))
            assert stranger.recv(1) == b""
        assert code.ask() == ""


def test_an_error_on_the_line_is_logged(code, home, monkeypatch):
    with residing(home), monkeypatch.context() as patch:
        patch.setenv("MEMLINE_HOOK_SECONDS", "1e300")
        printed = code.send(code.payload("UserPromptSubmit", prompt="Which editor?").encode(), "--home", home)
    assert (printed, [each.split()[0] for each in code.failures()]) == (b"", ["OverflowError"])


def test_when_idle_it_finishes_its_work_and_leaves(code, store, home, monkeypatch):
    monkeypatch.setenv("MEMLINE_RESIDENT_MINUTES", "0.01")
    HookState(home).hand_over(Handover(str(code.say("s1", EDITOR)), "default"))
    resident.reside(home)
    assert (contents(store.memories()), line.address_of(home), code.failures()) == ([EDITOR], None, [])


@pytest.mark.parametrize("change", ["upgrade", "installation", "back end", "settings", "store"])
def test_it_gives_way_when_what_it_stands_on_changes(code, store, home, tmp_path, monkeypatch, change):
    (module := tmp_path / "package" / "module.py").parent.mkdir()
    module.touch()
    monkeypatch.setattr(watched_files, "INSTALLATION", str(module.parent))
    call = code.call("UserPromptSubmit", prompt="Hello")
    with residing(home) as thread:
        assert line.ask(home, call) is not None
        if change == "upgrade":
            os.utime(module, (1, 1))
        elif change == "installation":
            line.ask_to_leave(home)
        elif change == "back end":
            run("backend", "local")
        elif change == "settings":
            (home / "memline.toml").write_text("min_confidence = 0.5")
        else:
            (home / "memline.db").rename(home / "old.db")
        assert line.ask(home, call) is None
        eventually(lambda: not thread.is_alive())


def test_no_prompt_goes_to_a_program_that_has_taken_its_port(code, home, monkeypatch):
    monkeypatch.setattr(line, "KNOCK_SECONDS", 0.05)
    with socket.create_server((line.LOOPBACK, 0)) as other:
        HookState(home).path("resident.txt").write_text(f"{os.getpid()} {other.getsockname()[1]} knock reply")
        with pytest.raises(UnavailableError, match="did not answer"):
            code.ask("private words")
        with other.accept()[0] as connection:
            assert connection.recv(1000) == b"knock"
