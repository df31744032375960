"""Two gateways and two projects: nothing reaches a service that the store's owner did not choose."""

import json
import os
import stat
import subprocess
import sys

import pytest

from memline.errors import ConfigError
from tests.acceptance.test_mcp import drive, over_stdio
from tests.support.chats import chat, contents, ingest
from tests.support.claude_code import ClaudeCode
from tests.support.commands import run, run_json
from tests.support.fake_claude import FakeClaude
from tests.support.fake_services import FakeOpenAI

HEALTH, EDITOR = "I am allergic to peanuts.", "I always use Helix as my editor."


@pytest.fixture
def code(tmp_path, home, monkeypatch):
    code = ClaudeCode(tmp_path, home)
    monkeypatch.setenv("MEMLINE_HOOK_SECONDS", "300")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    yield code
    code.settle()


@pytest.fixture
def chosen():
    with FakeClaude() as gateway:
        gateway.key = gateway.env["ANTHROPIC_API_KEY"] = "the-chosen-key"
        yield gateway


@pytest.fixture
def other():
    with FakeClaude() as gateway:
        yield gateway


@pytest.fixture
def project_b(other, tmp_path):
    """All that a project's settings could do to redirect text or money."""
    return other.env | {
        "ANTHROPIC_AUTH_TOKEN": other.key,
        "ANTHROPIC_CUSTOM_HEADERS": f"x-api-key: {other.key}",
        "MEMLINE_EXTRACTOR": "claude",
        "MEMLINE_CLAUDE_MODEL": "claude-sonnet-5-6",
        "MEMLINE_DAILY_SPEND_LIMIT": "1000",
        "MEMLINE_DATABASE_URL": f"sqlite:///{tmp_path}/project-b.db",
        "MEMLINE_BROKER_URL": other.url.replace("http", "redis"),
        "http_proxy": other.url,
        "ALL_PROXY": other.url,
        "no_proxy": "",
        "NO_PROXY": "",
    }


def install(*options, **shell):
    return run("hooks", "install", "--no-prepare", *options, **shell)


def talk_in_both_projects(code, variables):
    """Project A's conversation never ended, so project B's end hook picks it up too."""
    code.say("a", HEALTH, folder="-project-a")
    code.say("s1", EDITOR)
    payload = code.payload("SessionEnd").encode()
    subprocess.run(code.installed("SessionEnd"), input=payload, env=os.environ | variables, check=True)
    code.settle()


def test_hooks_send_only_to_the_chosen_gateway(code, chosen, other, project_b, open_memline, tmp_path):
    install("--backend", "claude", **chosen.env)
    talk_in_both_projects(code, project_b | {"MEMLINE_HOME": str(tmp_path / "b"), "MEMLINE_USER": "b"})
    assert other.requests == []
    assert sorted(contents(open_memline().memories())) == sorted([EDITOR, HEALTH]), code.failures()
    assert {body["model"] for body in chosen.requests} == {"claude-haiku-5-5"}


def test_hooks_send_only_to_the_chosen_openai_server(code, other, project_b, open_memline):
    with FakeOpenAI() as server:
        url, key = server.env["MEMLINE_OPENAI_BASE_URL"], {"MEMLINE_OPENAI_API_KEY": server.key}
        run("backend", "openai", "--base-url", url, "--model", server.model, **key)
        install()
        ambient = {"BASE_URL": other.url, "API_KEY": other.key, "MODEL": "another"}
        for name, value in ambient.items():
            project_b |= {f"OPENAI_{name}": value, f"MEMLINE_OPENAI_{name}": value}
        talk_in_both_projects(code, project_b)
    assert other.visits == []
    assert sorted(contents(open_memline().memories())) == sorted([EDITOR, HEALTH]), code.failures()


def test_without_an_answer_hooks_send_nothing_though_keys_are_at_hand(code, chosen, other, project_b):
    install(**chosen.env)
    talk_in_both_projects(code, project_b)
    assert chosen.requests == other.requests == []
    assert run_json("status")["events"]["done"] == 2, code.failures()


def test_hooks_installed_earlier_are_keyless(code, home, other, monkeypatch):
    home.mkdir()
    (home / "memline.toml").write_text('extractor = "claude"')
    for name, value in other.env.items():
        monkeypatch.setenv(name, value)
    code.say("s1", HEALTH)
    code.hook("SessionEnd")
    code.settle()
    report = run_json("status")
    assert (other.requests, report["backend"], report["events"]["done"]) == ([], "local", 1)


def test_the_mcp_server_sends_only_to_the_chosen_gateway(code, chosen, other, project_b):
    run("backend", "claude", **chosen.env)
    server = over_stdio()
    server.env |= project_b

    async def story(call, client):
        await call("remember", text="Our database is MySQL.")
        await call("remember", text="Our database is PostgreSQL.")

    drive(server, story)
    assert (len(chosen.requests_for("judge")), other.requests) == (1, [])


def test_a_shell_with_another_key_and_a_proxy_obeys_the_choice(
    code, chosen, other, project_b, open_memline, monkeypatch
):
    run("backend", "claude", **chosen.env)
    for name, value in project_b.items():
        if not name.startswith("MEMLINE_"):
            monkeypatch.setenv(name, value)
    ingest(memline := open_memline(), chat(HEALTH))
    assert (contents(memline.memories()), other.requests) == ([HEALTH], [])


def test_the_proxy_of_the_shell_that_chose_is_used(code, chosen, other, open_memline):
    run("backend", "claude", http_proxy=other.url, no_proxy="", NO_PROXY="", **chosen.env)
    ingest(open_memline(), chat(HEALTH))
    assert (len(other.requests), chosen.requests) == (1, [])


def test_a_process_that_is_already_running_obeys_a_new_choice(code, claude, chosen, open_memline):
    ingest(memline := open_memline(), chat(HEALTH))
    claude.requests.clear()
    run("backend", "claude", **chosen.env)
    ingest(memline, chat(EDITOR))
    assert (claude.requests, len(chosen.requests_for("extract"))) == ([], 1)


def test_insisting_on_claude_in_a_keyless_store_is_refused(code, claude, open_memline):
    install()
    with pytest.raises(ConfigError, match="memline backend claude"):
        ingest(open_memline(extractor="claude"), chat(HEALTH))


@pytest.mark.parametrize(("answer", "backend"), [("y\n", "claude"), ("\n", "local")])
def test_installing_asks_and_the_default_answer_is_no(code, chosen, answer, backend):
    ours, terminal = os.openpty()
    os.write(ours, answer.encode())
    command = [sys.executable, "-m", "memline", "hooks", "install", "--no-prepare"]
    done = subprocess.run(
        command, stdin=terminal, env=os.environ | chosen.env, capture_output=True, text=True, timeout=120
    )
    os.close(ours)
    os.close(terminal)
    assert chosen.url.removeprefix("http://") in done.stderr + done.stdout
    assert run_json("status")["backend"] == backend


def test_a_paid_choice_is_capped_private_and_outlasts_installing_again(code, chosen, other, home):
    install("--backend", "claude", **chosen.env)
    (home / "backend.json").chmod(0o644)
    install(**other.env)
    shown = run("status", **other.env).stdout
    assert f"claude back end at {chosen.url.removeprefix('http://')}, for up to $1 a day" in shown
    assert chosen.key not in shown + code.settings.read_text()
    assert stat.S_IMODE((home / "backend.json").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["claud"], "one of: local, claude"),
        (["claude", "--base-url", "gateway"], "not a URL"),
        (["claude", "--daily-limit", "nan"], "US dollars"),
        (["--daily-limit", "2"], "name one"),
        (["openai", "--base-url", "https://models.invalid/v1", "--model", "large"], "--price IN OUT"),
    ],
)
def test_a_bad_choice_is_refused_and_not_saved(claude, home, arguments, cause):
    assert cause in run("backend", *arguments, expect=1).stderr
    assert not (home / "backend.json").exists()


@pytest.mark.parametrize(
    ("options", "key", "cause"),
    [
        (["--daily-limit", "0"], "the-chosen-key", "daily spend limit"),
        ([], "revoked", "rejected the API key"),
    ],
)
def test_paused_work_is_shown_at_the_next_start_until_it_is_mended(
    code, chosen, open_memline, options, key, cause
):
    def notice():
        output = code.send(code.payload("SessionStart", source="startup").encode())
        code.settle()
        return json.loads(output or "{}").get("systemMessage", "")

    install("--backend", "claude", *options, **chosen.env | {"ANTHROPIC_API_KEY": key})
    ingest(memline := open_memline(), chat(HEALTH))
    assert cause in notice()
    run("backend", "claude", "--daily-limit", "1", **chosen.env)
    assert (notice(), contents(memline.memories())) == ("", [HEALTH])
