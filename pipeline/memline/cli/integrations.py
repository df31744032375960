"""Commands for Claude Code and MCP."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.options import Project, User, opened
from memline.cli.output import printable, remark

if TYPE_CHECKING:
    from memline.client import Memline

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
    prepare: Annotated[bool, typer.Option(help="Download the models now, and not in the background.")] = True,
) -> None:
    """Add memline's hooks to Claude Code's settings, and leave the rest of them as it is."""
    from memline.integrations.claude_code import settings
    from memline.integrations.claude_code.state import EVERY_PROJECT, State

    file = (file or settings.user_settings()).expanduser().absolute()
    before = settings.read(file)
    with opened() as memline:
        owner, home = memline._user(user), memline.settings.home
        backend = memline.status().backend  # This also creates the store, so that no hook has to.
        if prepare:
            _prepare_models(memline)
    command = settings.hook_command(home, user or os.environ.get("MEMLINE_USER"))
    changed = settings.edit(file, lambda saved: settings.with_hooks(saved, command))
    transcripts = settings.claude_folder() / "projects"
    if file.resolve() == settings.user_settings().resolve():
        State(home).watch(transcripts, EVERY_PROJECT, owner)
    typer.echo(printable(f"{'Installed the hooks' if changed else 'The hooks are already'} in {file}."))
    remark(f"Conversations from now on are remembered, with the {backend} back end.")
    if transcripts.is_dir():
        remark(f"To import earlier ones, run: memline backfill {transcripts}")
    if before.get("disableAllHooks"):
        remark('No hook runs until you remove "disableAllHooks" from that file.')
    if left := sorted(n for n in os.environ.keys() - {"MEMLINE_HOME", "MEMLINE_USER"} if n[:8] == "MEMLINE_"):
        remark(
            f"The hooks see {', '.join(left)} only if Claude Code is started with the same environment. "
            f"Settings in {home / 'memline.toml'} always apply."
        )


@hooks.command()
def uninstall(file: SettingsFile = None) -> None:
    """Take memline's hooks out of Claude Code's settings. Memories stay."""
    from memline.home import find_home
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
    from memline.integrations.mcp_server import build_server

    with opened(logging=True) as memline:
        build_server(memline, user=user, project=project).run("stdio")


def _prepare_models(memline: "Memline") -> None:
    from memline.config.core import DEFAULT_EMBEDDING_MODEL
    from memline.local.pair_reader import NLI_MODEL
    from memline.models.cache import ensure_exported

    settings = memline.settings
    ensure_exported(settings.model_cache, "embedder", settings.embedding_model)
    # Claude Code may run without the key that this shell has, and then `auto` means these.
    if settings.extractor != "claude":
        ensure_exported(settings.model_cache, "embedder", DEFAULT_EMBEDDING_MODEL)
        ensure_exported(settings.model_cache, "classifier", NLI_MODEL)
