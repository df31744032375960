"""What a coding assistant did, by its tool calls. Of their output, only a commit's hash is kept."""

import re
from dataclasses import dataclass, field

from memline.importers.formats.fields import Json, as_objects, as_text
from memline.text import injected

_COMMIT = re.compile(
    r"\bgit(?: -[Cc] \S+)* commit\b(?P<options>[^\n|;&]{0,200}?) (?:-[a-z]*m|--message=?|-F ?-)\s*"
)
_MESSAGE = re.compile(
    r"""(?:"?\$\(cat )?<<-?\s*['"]?\w+['"]?\s*\n\s*([^\n]+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|([^\s'"]+)"""
)
_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)$", re.MULTILINE)
_NOT_THE_PROJECTS = re.compile(r"^(?:/private)?/tmp/|/\.claude/(?:plans|projects)/")
_FINISHED = ("completed", "deleted", "cancelled")


@dataclass
class Log:
    """One conversation's. A caller notes only the calls that succeeded."""

    branch: str = ""
    commits: dict[str, str] = field(default_factory=dict)
    """The hash of each subject, where it is known."""
    files: dict[str, None] = field(default_factory=dict)
    tasks: dict[str, str] = field(default_factory=dict)
    """Those that are not finished, by id."""
    injected: dict[str, None] = field(default_factory=dict)

    def ran(self, command: str, output: str, *, failed: bool) -> None:
        """A command can commit and then fail at something else, which git's own line shows."""
        hashes = {subject.strip(): commit for commit, subject in _COMMITTED.findall(output)}
        for call in _COMMIT.finditer(command):
            if not (message := _MESSAGE.match(command, call.end())):
                continue
            subject = "".join(message.groups("")).replace('\\"', '"').strip()
            if subject in hashes or not failed:
                if "--amend" in call["options"] and self.commits:
                    self.commits.popitem()
                self.commits[subject] = hashes.get(subject, "")[:7]

    def changed(self, path: str, cwd: str) -> None:
        path, folder = path.replace("\\", "/"), cwd.replace("\\", "/").rstrip("/") + "/"
        if cwd and path.startswith(folder):
            self.files[path.removeprefix(folder)] = None
        elif path and not _NOT_THE_PROJECTS.search(path):
            self.files[path] = None

    def planned(self, steps: object, text_field: str) -> None:
        """The whole list, in place of the last one."""
        self.tasks = {
            f"step {number}": as_text(step.get(text_field))
            for number, step in enumerate(as_objects(steps))
            if step.get("status") not in _FINISHED
        }

    def task_changed(self, task_id: str, change: Json) -> None:
        if change.get("status") in _FINISHED:
            self.tasks.pop(task_id, None)
        elif subject := as_text(change.get("subject")):
            self.tasks[task_id] = subject

    def shown(self, text: str) -> None:
        self.injected.update(dict.fromkeys(injected.blocks(text)))

    def activity(self) -> Json | None:
        """In the shape that an event takes."""
        found = {
            "branch": self.branch if self.branch != "HEAD" else "",
            "commits": [f"{commit} {subject}".strip() for subject, commit in self.commits.items()],
            "files": list(self.files),
            "todo": list(filter(None, self.tasks.values())),
            "injected": list(self.injected),
        }
        return found if any(found.values()) else None
