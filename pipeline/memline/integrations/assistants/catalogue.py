"""The assistants that memline can be added to, and where each keeps its files."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memline.integrations.assistants import hook_entries, mcp_entries
from memline.integrations.assistants.invocation import Invocation
from memline.integrations.assistants.settings_file import Alteration, read
from memline.integrations.hooks import launcher
from memline.integrations.hooks.state import EVERY_PROJECT, HookState

CLAUDE_CODE, CODEX = "claude", "codex"


@dataclass(frozen=True, slots=True, kw_only=True)
class Assistant:
    program: str
    name: str
    folder: Path
    hooks_file: Path
    mcp_file: Path
    mcp_key: str
    transcripts: tuple[Path, ...]
    next_step: str
    everywhere: bool = True
    """False if the hooks file is one project's."""

    @property
    def is_here(self) -> bool:
        """An editor's extension or a desktop application has the folder, and no program on PATH."""
        return self.folder.is_dir() or shutil.which(self.program) is not None

    def adding_hooks(self, invocation: Invocation) -> Alteration:
        change = partial(hook_entries.add, invocation=invocation, codex=self.program == CODEX)
        return Alteration(self.hooks_file, "the hooks", change)

    def removing_hooks(self) -> Alteration:
        return Alteration(self.hooks_file, "the hooks", hook_entries.remove)

    def adding(self, invocation: Invocation) -> list[Alteration]:
        change = partial(
            mcp_entries.add, key=self.mcp_key, invocation=invocation, codex=self.program == CODEX
        )
        return [self.adding_hooks(invocation), Alteration(self.mcp_file, "the MCP server", change)]

    def removing(self) -> list[Alteration]:
        change = partial(mcp_entries.remove, key=self.mcp_key)
        return [self.removing_hooks(), Alteration(self.mcp_file, "the MCP server", change)]

    def watch(self, home: Path, user: str) -> None:
        """From now on, pick up conversations in which no hook ran. Codex's wait until it trusts the hooks."""
        if self.program == CLAUDE_CODE and self.everywhere:
            HookState(home).watch(self.transcripts[0], EVERY_PROJECT, user)

    def stop_watching(self, home: Path) -> None:
        """What is said while the hooks are out must not be picked up, now or when they come back."""
        HookState(home).stop_watching(everywhere=self.program == CLAUDE_CODE and self.everywhere)
        launcher.stop(home)

    def installed_user(self) -> str | None:
        return hook_entries.user_of(read(self.hooks_file))

    def obstacles(self) -> Iterator[str]:
        """What the person's own settings keep from working."""
        servers = read(self.mcp_file)
        if read(self.hooks_file).get("disableAllHooks"):
            yield f'No hook runs until you remove "disableAllHooks" from {self.hooks_file}.'
        match servers:
            case {"features": {"hooks": False} | {"codex_hooks": False}}:
                yield f"No hook runs until you turn hooks on under [features] in {self.mcp_file}."
        if mcp_entries.has_their_own(servers, self.mcp_key):
            yield f"Your own MCP server named memline, in {self.mcp_file}, is left as it is."


def claude_code(hooks_file: Path | None = None) -> Assistant:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(moved or "~/.claude").expanduser().absolute()
    usual = folder / "settings.json"
    return Assistant(
        program=CLAUDE_CODE,
        name="Claude Code",
        folder=folder,
        hooks_file=hooks_file or usual,
        mcp_file=(folder if moved else folder.parent) / ".claude.json",
        mcp_key="mcpServers",
        transcripts=(folder / "projects",),
        next_step="Claude Code remembers from its next start.",
        everywhere=(hooks_file or usual).resolve() == usual.resolve(),
    )


def codex() -> Assistant:
    folder = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
    return Assistant(
        program=CODEX,
        name="Codex",
        folder=folder,
        hooks_file=folder / "hooks.json",
        mcp_file=folder / "config.toml",
        mcp_key="mcp_servers",
        transcripts=(folder / "sessions", folder / "archived_sessions"),
        next_step="Codex asks about new hooks at its next start, and remembers once you trust them.",
    )
