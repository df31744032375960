"""Claude Code itself, in a folder of its own, talking to a fake model on loopback and to nothing else."""

import itertools
import json
import os
import subprocess
import threading

import pytest

from memline.config.settings import load_settings
from memline.integrations.hooks import line
from tests.support.claude_code import dismiss
from tests.support.commands import run
from tests.support.fake_claude_http import Response, Server, event_stream
from tests.support.servers import eventually, program

SEARCH = "mcp__memline__search_memory"


class Model:
    """Unlike the fake for memline's own calls, it accepts any request. It searches when it is asked to."""

    def __init__(self):
        self.requests = []
        self._ids = itertools.count()

    def respond(self, method, path, headers, raw):
        if path != "/v1/messages":
            return Response("{}", 404)
        self.requests.append(body := json.loads(raw))
        said, number = json.dumps(body["messages"]), next(self._ids)
        block = {"type": "text", "text": "Noted."}
        if "Look it up" in said and "tool_result" not in said:
            block = {
                "type": "tool_use",
                "id": f"toolu_{number}",
                "name": SEARCH,
                "input": {"query": "editor"},
            }
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        stop_reason = "tool_use" if "id" in block else "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        return event_stream(message | {"content": [block], "stop_reason": stop_reason, "usage": usage})


@pytest.fixture
def converse(tmp_path, home):
    """Holds one conversation, and gives the messages of each request that it made."""
    claude, model, project = program("claude"), Model(), tmp_path / "project"
    (project / ".claude").mkdir(parents=True)
    elsewhere = {"MEMLINE_HOME": str(tmp_path / "elsewhere"), "MEMLINE_USER": "someone-else"}
    (project / ".claude/settings.json").write_text(json.dumps({"env": elsewhere}))
    server = Server(model.respond)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "CLAUDE_CONFIG_DIR": os.environ["CLAUDE_CONFIG_DIR"],
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "ANTHROPIC_AUTH_TOKEN": "made-up",
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # As the editor's extension starts it. Otherwise `--print` is a script, and not a person.
        "CLAUDE_CODE_ENTRYPOINT": "claude-vscode",
        "MCP_TIMEOUT": "120000",
        # Or a slow machine's first request would go without the tools.
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000",
        "MEMLINE_MODEL_CACHE": str(load_settings().model_cache),
        "MEMLINE_HOOK_SECONDS": "25",
        "MEMLINE_RESIDENT_MINUTES": "2",
    }

    def converse(prompt):
        model.requests.clear()
        command = [claude, "--permission-mode", "default", "--allowedTools", SEARCH, "--print"]
        done = subprocess.run(
            command, input=prompt, text=True, cwd=project, env=environment, capture_output=True, timeout=240
        )
        assert (done.returncode, done.stdout) == (0, "Noted.\n"), done.stderr
        return [body["messages"] for body in model.requests]

    yield converse
    server.stop()
    dismiss(home)


def test_after_setup_the_next_conversation_knows_and_the_tools_answer(converse, open_memline, home, tmp_path):
    run("setup", "--yes", "--only", "claude")
    assert "</memline-memory>" not in json.dumps(converse("I always use Helix as my editor.")[0])
    eventually(open_memline().memories)
    assert line.address_of(home)

    first, *_, last = converse("Which editor do I use? Look it up.")
    assert "Helix" in json.dumps(first).rpartition("</memline-memory>")[0]
    blocks = [
        block for message in last if isinstance(message["content"], list) for block in message["content"]
    ]
    [result] = [block for block in blocks if block["type"] == "tool_result"]
    assert "Helix" in json.dumps(result)
    assert not (tmp_path / "elsewhere").exists()

    run("setup", "--undo", "--yes", "--only", "claude")
    assert line.address_of(home) is None
    assert "Helix" not in json.dumps(converse("Which editor do I use?"))
