"""The commands that assistants run, and those that add or remove Claude Code's hooks alone."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.backend import BACKEND_HELP, BaseUrl, DailyLimit, adopt, ask_for_backend, decide
from memline.cli.options import Project, User, opened
from memline.cli.output import printable, remark
from memline.config.choice import LOCAL, Choice, saved_choice
from memline.config.home import SETTINGS_FILE, find_home, pin_home
from memline.integrations import environment

if TYPE_CHECKING:
    from memline.integrations.assistants.catalogue import Assistant

commands = typer.Typer()
hooks = typer.Typer(help="Add only Claude Code's hooks, or take them out.", no_args_is_help=True)
commands.add_typer(hooks, name="hooks")

SettingsFile = Annotated[
    Path | None,
    typer.Option(
        "--settings",
        metavar="FILE",
        help="A settings file, such as .claude/settings.local.json. By default, yours for every project.",
    ),
]
Home = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The home. With it, MEMLINE_HOME and MEMLINE_USER have no say."),
]


@hooks.command()
def install(
    file: SettingsFile = None,
    user: User = None,
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{BACKEND_HELP} By default, you are asked once.")
    ] = None,
    base_url: BaseUrl = None,
    daily_limit: DailyLimit = None,
    prepare: Annotated[bool, typer.Option(help="Download the models now, and not in the background.")] = True,
) -> None:
    """Add memline's hooks to Claude Code's settings, and leave the rest of them as it is."""
    from memline.integrations.assistants.invocation import Invocation

    claude_code, home = _claude_code(file), find_home()
    user = user or os.environ.get("MEMLINE_USER") or claude_code.installed_user()
    alteration = claude_code.adding_hooks(Invocation(home, user))
    changed = alteration.is_needed()
    with opened() as memline:
        owner, earlier = memline.admin.user_id(user), saved_choice(home)
        if not (backend or earlier) and (backend := ask_for_backend(base_url, daily_limit)) == LOCAL:
            base_url = daily_limit = None
        choice = decide(earlier or Choice(), backend, base_url, daily_limit)
        adopt(home, replace(choice, variables=environment.routes(os.environ)))
        report = memline.status()
        for _ in memline.admin.prepare() if prepare else ():
            pass
    alteration.make()
    claude_code.watch(home, owner)
    done = "Installed the hooks" if changed else "The hooks are already"
    typer.echo(printable(f"{done} in {alteration.file}."))
    remark(f"Conversations from now on are remembered, with {report.hooks_use}.")
    remark("That holds for every command on this store, whatever its key. `memline backend` changes it.")
    for folder in filter(Path.is_dir, claude_code.transcripts):
        remark(f"To import earlier ones, run: memline backfill {folder}")
    for obstacle in claude_code.obstacles():
        remark(obstacle)
    remark_on_unseen_settings(home)


@hooks.command()
def uninstall(file: SettingsFile = None) -> None:
    """Take memline's hooks out of Claude Code's settings. Memories stay."""
    claude_code = _claude_code(file)
    if changed := claude_code.removing_hooks().make():
        claude_code.stop_watching(find_home())
    done = "Removed the hooks from" if changed else "There are no memline hooks in"
    typer.echo(printable(f"{done} {claude_code.hooks_file}."))


@commands.command()
def hook(home: Home = None, user: User = None) -> None:
    """Answer one hook of Claude Code or Codex.

    Its payload is on standard input. It always exits 0.
    """
    from memline.integrations.hooks.hook import main

    main(sys.argv)


@commands.command()
def mcp(user: User = None, project: Project = None, home: Home = None) -> None:
    """Serve memory to an MCP client, over standard input and output."""
    environment.seal(pin_home(home, user))
    from memline.integrations.mcp_server import build_server

    with opened(logging=True) as memline:
        build_server(memline, user=user, project=project).run("stdio")


def remark_on_unseen_settings(home: Path) -> None:
    if unseen := environment.unseen_settings(os.environ):
        remark(f"The hooks do not see {', '.join(unseen)}. Put their settings in {home / SETTINGS_FILE}.")


def _claude_code(file: Path | None) -> "Assistant":
    from memline.integrations.assistants.catalogue import claude_code

    return claude_code(file and file.expanduser().absolute())
