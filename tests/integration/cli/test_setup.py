import io
import json
import tomllib

import pytest

from tests.support.chats import contents
from tests.support.claude_code import ClaudeCode
from tests.support.commands import run, run_json

EDITOR = "I always use Helix as my editor."
CODEX = """# Mine
model = "large"  # not small

[mcp_servers.db]
command = "db"

[tui]
animations = false
"""
THEIRS = {
    "claude/settings.json": json.dumps({"hooks": {"Stop": []}, "model": "opus"}, indent=4) + "\n",
    "claude/.claude.json": json.dumps({"mcpServers": {"db": {"command": "db"}}, "numStartups": 1}, indent=2),
    "codex/hooks.json": json.dumps({"description": "mine"}, indent=2) + "\n",
    "codex/config.toml": CODEX,
}


@pytest.fixture
def files(tmp_path, open_memline, monkeypatch):
    """Writes the person's own settings, and gives a function that reads them all."""
    monkeypatch.setenv("PATH", "")
    for name, text in THEIRS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return lambda: {name: (tmp_path / name).read_text() for name in THEIRS}


@pytest.fixture
def code(tmp_path, home):
    return ClaudeCode(tmp_path, home)


@pytest.fixture
def terminal(monkeypatch):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return self.buffer.getvalue() != b""

    monkeypatch.setattr("tests.support.commands.io.TextIOWrapper", Terminal)
    monkeypatch.setattr("memline.cli.progress.Bars.listener", None)


def test_it_installs_imports_and_searches_then_changes_nothing_then_gives_every_byte_back(
    files, code, home, open_memline
):
    code.say("s1", EDITOR)
    done = run("setup", "--yes")
    assert "Found Claude Code and Codex." in done.stderr
    assert all(name in done.stdout for name in THEIRS)
    assert f"  {EDITOR}\n" in done.stdout.partition("$ memline search")[2]
    installed = files()
    for servers in (
        json.loads(installed["claude/.claude.json"])["mcpServers"],
        tomllib.loads(installed["codex/config.toml"])["mcp_servers"],
    ):
        assert (list(servers), servers["memline"]["args"][-2:]) == (["db", "memline"], ["--home", str(home)])
    assert installed["codex/hooks.json"].count(f"-m memline hook --home {home}") == 4
    assert "nothing to change" in run("setup").stdout
    assert files() == installed
    run("setup", "--undo", "--yes")
    assert files() == THEIRS
    assert contents(open_memline().memories()) == [EDITOR]


@pytest.mark.parametrize(("options", "status"), [(["--dry-run", "--yes"], 0), ([], 1)])
def test_without_a_yes_it_only_shows_the_changes(files, home, options, status):
    assert "config.toml" in run("setup", *options, expect=status).stdout
    assert (files(), home.exists()) == (THEIRS, False)


@pytest.mark.parametrize("broken", ["model = ", "mcp_servers = 3"])
def test_one_broken_file_stops_it_before_any_is_changed(files, home, tmp_path, broken):
    (tmp_path / "codex/config.toml").write_text(broken)
    assert "config.toml" in run("setup", "--yes", expect=1).stderr
    assert (files(), home.exists()) == (THEIRS | {"codex/config.toml": broken}, False)


def test_it_keeps_the_user_of_earlier_hooks_and_a_server_that_the_person_wrote(files, code, tmp_path):
    hook = {"command": "MEMLINE_USER=u1 /old/python -E -P -m memline hook"}
    code.settings.write_text(json.dumps({"hooks": {"SessionEnd": [{"hooks": [hook]}]}}))
    theirs = json.dumps({"mcpServers": {"memline": {"command": "memline", "args": ["mcp", "--user", "u2"]}}})
    (tmp_path / "claude/.claude.json").write_text(theirs)
    assert "left as it is" in run("setup", "--yes", "--only", "claude").stderr
    assert code.installed("SessionEnd")[-2:] == ["--user", "u1"]
    run("setup", "--undo", "--yes")
    assert files() == THEIRS | {"claude/settings.json": "{}", "claude/.claude.json": theirs}


def test_unattended_it_pays_for_nothing_unasked(files, code, claude):
    code.say("s1", EDITOR)
    run("setup", "--yes", "--no-import")
    assert run_json("status")["backend"] == "local"
    assert "were not imported" in run("setup", "--yes", "--backend", "claude").stderr
    assert claude.requests == []


def test_at_a_terminal_it_asks_for_the_back_end_the_changes_the_import_and_a_search(
    files, code, claude, terminal
):
    code.say("s1", EDITOR)
    run("setup", stdin="\nn\n", expect=1)
    assert files() == THEIRS
    done = run("setup", stdin="cloud\nclaude\n\n\ny\nwhich editor?\n")
    assert claude.url.removeprefix("http://") in done.stdout
    assert len(claude.requests_for("extract")) == 1
    assert EDITOR in done.stdout.partition("which editor?")[2]


def test_with_no_assistant_it_says_so(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "neither Claude Code nor Codex" in run("setup", "--yes", expect=1).stderr


def test_help_puts_every_command_in_a_section_and_setup_first():
    shown = run("--help").stdout
    assert "Every day:\n  setup " in shown
    assert "Other commands" not in shown
