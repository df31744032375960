"""Commands that export, import and re-embed."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from memline.cli.options import Json, Project, User, opened
from memline.cli.output import print_json, remark
from memline.text.numbers import counted

commands = typer.Typer()

_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown", ".csv": "csv"}


@commands.command()
def export(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write. By default, standard output.")
    ] = None,
    format_: Annotated[
        Literal["jsonl", "markdown", "csv"] | None,
        typer.Option("--format", help="By default, what the file's name suggests, or else jsonl."),
    ] = None,
    all_users: Annotated[bool, typer.Option("--all-users", help="Every user, in jsonl.")] = False,
    user: User = None,
    project: Project = None,
) -> None:
    """Export memories: complete as JSON Lines, or to read as Markdown or CSV."""
    form = format_ or _BY_SUFFIX.get(output.suffix.lower() if output else "", "jsonl")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    file = sys.stdout if output in (None, Path("-")) else str(output)
    with opened() as memline:
        count = memline.export(file, format=form, user=user, project=project, all_users=all_users)
    sys.stdout.flush()
    remark(f"Exported {counted(count, 'memory', 'memories')}.")


@commands.command("import")
def import_export(
    file: Annotated[str, typer.Argument(help="What `memline export` wrote. `-` is standard input.")],
    as_json: Json = False,
) -> None:
    """Load a JSON Lines export into a store that has nothing of its users.

    For chat histories, use `memline backfill`.
    """
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict")
    with opened() as memline:
        loaded = memline.load(sys.stdin if file == "-" else file)
        pending = memline.status().events["pending"]
    if as_json:
        print_json(loaded)
    else:
        typer.echo(
            f"Imported {counted(loaded.memories, 'memory', 'memories')} of {counted(loaded.users, 'user')}."
        )
    if pending:
        remark(f"{counted(pending, 'event is', 'events are')} pending. `memline retry` works through them.")


@commands.command()
def reembed(
    model: Annotated[str, typer.Argument(help="A sentence-transformers model, by name or folder.")],
) -> None:
    """Move the store to another embedding model.

    The store stays in use meanwhile. If it is interrupted, run it again and it resumes.
    """
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with opened(logging=True) as memline:
        before = memline.settings.embedding_model
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("Embedding", total=None)
            replaced = memline.reembed(
                model, on_progress=lambda done, total: progress.update(bar, completed=done, total=total)
            )
        settings = memline.settings
    typer.echo(f"The store uses {settings.embedding_model}. Replaced {counted(replaced, 'vector')}.")
    if before != settings.embedding_model:
        typer.echo(f"\nmemline will not open it until this line is in {settings.home / 'memline.toml'}:\n")
        typer.echo(f"    embedding_model = {json.dumps(settings.embedding_model, ensure_ascii=False)}\n")
        typer.echo("MEMLINE_EMBEDDING_MODEL overrides that file, so change it wherever it is set.")
    if replaced:
        typer.echo("Restart workers and servers with the new setting.")
