"""Commands for Claude Code and MCP."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.backend import BACKEND_HELP, BaseUrl, DailyLimit, adopt, ask_for_backend, decide
from memline.cli.options import Project, User, opened
from memline.cli.output import printable, remark
from memline.config.choice import LOCAL, Choice, saved_choice
from memline.config.home import find_home
from memline.integrations import environment

if TYPE_CHECKING:
    from memline import Memline

commands = typer.Typer()
hooks = typer.Typer(help="Add memline to Claude Code, or take it out.", no_args_is_help=True)
commands.add_typer(hooks, name="hooks")

SettingsFile = Annotated[
    Path | None,
    typer.Option(
        "--settings",
        metavar="FILE",
        help="A settings file, such as .claude/settings.local.json. By default, yours for every project.",
    ),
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
    from memline.client.arguments import user_id
    from memline.integrations.claude_code import settings
    from memline.integrations.claude_code.state import EVERY_PROJECT, State

    file = (file or settings.user_settings()).expanduser().absolute()
    before = settings.read(file)
    with opened() as memline:
        owner, home = user_id(memline.settings, user), memline.settings.home
        earlier = saved_choice(home)
        if not (backend or earlier) and (backend := ask_for_backend(base_url, daily_limit)) == LOCAL:
            base_url = daily_limit = None
        choice = decide(earlier or Choice(), backend, base_url, daily_limit)
        adopt(home, replace(choice, variables=environment.routes(os.environ)))
        report = memline.status()
        if prepare:
            _prepare_models(memline, keyless=report.backend == LOCAL)
    command = settings.hook_command(home, user or os.environ.get("MEMLINE_USER"))
    changed = settings.edit(file, lambda saved: settings.with_hooks(saved, command))
    transcripts = settings.claude_folder() / "projects"
    if file.resolve() == settings.user_settings().resolve():
        State(home).watch(transcripts, EVERY_PROJECT, owner)
    typer.echo(printable(f"{'Installed the hooks' if changed else 'The hooks are already'} in {file}."))
    remark(f"Conversations from now on are remembered, with {report.hooks_use}.")
    remark("That holds for every command on this store, whatever its key. `memline backend` changes it.")
    if transcripts.is_dir():
        remark(f"To import earlier ones, run: memline backfill {transcripts}")
    if before.get("disableAllHooks"):
        remark('No hook runs until you remove "disableAllHooks" from that file.')
    if unseen := environment.unseen_settings(os.environ):
        remark(f"The hooks do not see {', '.join(unseen)}. Put their settings in {home / 'memline.toml'}.")


@hooks.command()
def uninstall(file: SettingsFile = None) -> None:
    """Take memline's hooks out of Claude Code's settings. Memories stay."""
    from memline.integrations.claude_code import settings
    from memline.integrations.claude_code.state import State

    file = (file or settings.user_settings()).expanduser().absolute()
    changed = settings.edit(file, settings.without_hooks)
    if changed:
        # What is said while the hooks are out must not be picked up when they come back.
        State(find_home()).stop_watching(everywhere=file.resolve() == settings.user_settings().resolve())
    typer.echo(
        printable(f"{'Removed the hooks from' if changed else 'There are no memline hooks in'} {file}.")
    )


@commands.command()
def hook() -> None:
    """Answer one Claude Code hook, whose payload is on standard input. Always exits 0."""
    from memline.integrations.claude_code.hook import main

    main()


@commands.command()
def mcp(user: User = None, project: Project = None) -> None:
    """Serve memory to an MCP client, over standard input and output."""
    environment.seal(find_home())
    from memline.integrations.mcp_server import build_server

    with opened(logging=True) as memline:
        build_server(memline, user=user, project=project).run("stdio")


def _prepare_models(memline: "Memline", *, keyless: bool) -> None:
    from memline.backends.local.judge.reader import NLI_MODEL
    from memline.config.core import DEFAULT_EMBEDDING_MODEL
    from memline.models.cache import ensure_exported

    settings = memline.settings
    ensure_exported(settings.model_cache, "embedder", settings.embedding_model)
    if keyless:
        ensure_exported(settings.model_cache, "embedder", DEFAULT_EMBEDDING_MODEL)
        ensure_exported(settings.model_cache, "classifier", NLI_MODEL)
