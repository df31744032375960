"""Claude Code as the hooks see it: a settings folder, transcripts, and payloads on standard input."""

import json
import os
import subprocess
from datetime import UTC, datetime

import psutil

from memline.integrations.hooks import launcher
from memline.integrations.hooks.call import parse, with_settings
from memline.telemetry import hook_log
from tests.support.exports import claude_code_record, json_lines
from tests.support.processes import COMMAND
from tests.support.servers import eventually


class ClaudeCode:
    def __init__(self, folder, home):
        self.folder = folder / "claude"
        self.settings = self.folder / "settings.json"
        self.home = home
        self.project = folder.resolve() / "work" / "app"
        (self.project / ".git").mkdir(parents=True)
        (self.project / "src").mkdir()

    def transcript(self, session, folder="-work-app"):
        return self.folder / "projects" / folder / f"{session}.jsonl"

    def say(self, session, text, *, kind="user", at=None, folder="-work-app"):
        file = self.transcript(session, folder)
        file.parent.mkdir(parents=True, exist_ok=True)
        fields = {"sessionId": session, "cwd": str(self.project)}
        fields["timestamp"] = at or datetime.now(UTC).isoformat()
        with file.open("a", encoding="utf-8") as stream:
            stream.write(json_lines(claude_code_record(os.urandom(8).hex(), text, kind, **fields)))
        return file

    def payload(self, event, session="s1", **fields):
        common = {"session_id": session, "transcript_path": str(self.transcript(session))}
        return json.dumps({"hook_event_name": event, "cwd": str(self.project / "src"), **common, **fields})

    def call(self, event, session="s1", **fields):
        return with_settings(parse(self.payload(event, session, **fields).encode()), self.home)

    def installed(self, event):
        """The words of the command in the settings."""
        [group] = json.loads(self.settings.read_text())["hooks"][event]
        return [group["hooks"][0]["command"], *group["hooks"][0]["args"]]

    def hook(self, event, session="s1", **fields):
        """The injected text, or an empty string."""
        if not (output := self.send(self.payload(event, session, **fields).encode())):
            return ""
        answer = json.loads(output)["hookSpecificOutput"]
        assert answer["hookEventName"] == event
        return answer["additionalContext"]

    def ask(self, prompt="Which orders database?", session="s1"):
        return self.hook("UserPromptSubmit", session, prompt=prompt)

    def send(self, data, *arguments):
        done = subprocess.run([*COMMAND, "hook", *arguments], input=data, capture_output=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    def failures(self):
        return [failure.reason for failure in hook_log.recent(self.home, datetime.now(UTC))]

    def settle(self):
        """Wait until the work that the hooks detached for this home has ended."""
        eventually(lambda: not residents(self.home))


def residents(home):
    folder = str((home / "claude-code").resolve())
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == folder]


def dismiss(home):
    """Even a resident process that is still starting, and does not answer yet."""
    eventually(lambda: launcher.stop(home) or not residents(home))
