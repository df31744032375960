"""Commands that put something in."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from memline.cli import run_summary
from memline.cli.corrections import print_result
from memline.cli.options import Json, Project, User, Wait, opened, source_name, time_option, typed
from memline.cli.progress import Bars
from memline.domain.memory import MemoryType
from memline.errors import InvalidInputError

commands = typer.Typer()


@commands.command()
def publish(
    file: Annotated[str, typer.Argument(help="Events as JSON or JSON Lines. `-` is standard input.")],
    user: User = None,
    project: Project = None,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Publish finished conversations.

    --user and --project apply to events that name none.
    """
    try:
        stream = sys.stdin.buffer if file == "-" else Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InvalidInputError(f"{file} cannot be read: {error.strerror}") from None
    with stream, opened(logging=True) as memline:
        with run_summary.resumable(), Bars() as bars:
            summary = memline.publish_file(
                stream, source_name(file), user=user, project=project, wait=wait, on_progress=bars.listener
            )
        run_summary.conclude(memline, summary, wait=wait, as_json=as_json)


@commands.command()
def remember(
    text: Annotated[
        str, typer.Argument(help="One statement. It is stored as typed, less any secrets.", callback=typed)
    ],
    type_: Annotated[MemoryType, typer.Option("--type", help="What kind of memory it is.")] = MemoryType.FACT,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="A tag. Repeat it for several.")] = None,
    confidence: Annotated[float, typer.Option(min=0, max=1, help="How sure it is.")] = 1.0,
    at: Annotated[datetime | None, time_option(help="When it was said. By default, now.")] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Remember one statement."""
    with opened(logging=True) as memline:
        memory = memline.remember(
            text, user=user, project=project, type=type_, tags=tags or (), confidence=confidence, at=at
        )
        print_result(memline, memory, user, project, as_json)
