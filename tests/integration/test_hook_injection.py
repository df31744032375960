"""What the hooks inject. They run in this process; the acceptance tests run them as Claude Code does."""

import io
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memline.integrations.claude_code import hook
from memline.integrations.claude_code.state import State
from memline.text import injected
from tests.support.claude_code import ClaudeCode
from tests.support.serving import serving

DATABASE = "The orders database is PostgreSQL."


@pytest.fixture
def code(tmp_path, home, monkeypatch):
    def run_here(event, session="s1", **fields):
        payload = code.payload(event, session, **fields).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(payload)))
        running, printed = hook._Hook(State(home), -1), []
        running._print = lambda text, notice: printed.append(text)
        running._start_collector = lambda: None
        running.run()
        return "".join(printed)

    monkeypatch.setenv("MEMLINE_HOOK_SECONDS", "300")
    monkeypatch.setenv("MEMLINE_CONTEXT_TIMEOUT_SECONDS", "60")
    code = ClaudeCode(tmp_path, home)
    code.hook = run_here
    return code


@pytest.fixture
def store(claude, open_memline):
    return open_memline()


def announce(home, port, pid=None):
    server = {"url": f"http://127.0.0.1:{port}", "key": "k", "pid": pid or os.getpid()}
    (home / "server.json").write_text(json.dumps(server))


def test_a_memory_is_injected_once_until_the_conversation_is_compacted(code, store):
    store.remember(DATABASE, project=str(code.project))
    store.remember("The orders database is MongoDB.", project="/another/app")
    first = code.ask()
    assert DATABASE in first
    assert "MongoDB" not in first
    assert injected.strip(first) == ""
    assert code.ask() == ""
    assert DATABASE in code.ask(session="s2")
    assert code.hook("SessionStart", source="resume") == ""
    assert DATABASE in code.hook("SessionStart", source="compact")
    assert code.ask() == ""
    assert code.failures() == []


@pytest.mark.parametrize("served", [False, True])
def test_an_entity_is_injected_once_too(code, store, served):
    store.add_entities({"Kestrel": "The billing service."})
    with serving(store) if served else nullcontext():
        assert "Kestrel: The billing service." in code.ask("Who looks after Kestrel?")
        assert code.ask("Is Kestrel down?") == ""
    assert code.failures() == []


def test_the_server_gets_no_secret_and_keywords_stand_in_when_it_refuses(code, store, home):
    bodies = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(503)

    store.remember(DATABASE)
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        announce(home, server.server_port)
        code.ask("Which orders database? PASSWORD=hunter2hunter2")
        assert DATABASE in code.ask(session="s2")
        server.shutdown()
    assert bodies[0]["query"] == "Which orders database? PASSWORD=[redacted]"
    assert bodies[0]["project"] == str(code.project)
    assert "status 503" in code.failures()[0]


def test_a_frozen_server_is_given_up_on_and_a_dead_one_s_port_is_not_called(code, store, home, monkeypatch):
    store.remember(DATABASE)
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        announce(home, frozen.getsockname()[1], ended.pid)
        assert DATABASE in code.ask()
        assert code.failures() == []
        monkeypatch.setenv("MEMLINE_HOOK_SECONDS", "6")
        announce(home, frozen.getsockname()[1])
        assert DATABASE in code.ask(session="s2")
    assert "did not answer in 1 s" in code.failures()[0]
