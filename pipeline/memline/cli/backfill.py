"""The command that imports a history."""

from pathlib import Path
from typing import Annotated

import typer

from memline.cli import runs
from memline.cli.options import Json, Project, User, Wait, opened

commands = typer.Typer()


@commands.command()
def backfill(
    paths: Annotated[list[Path], typer.Argument(help="Exports, transcripts, folders or zips.")],
    user: User = None,
    project: Project = None,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Import a chat history."""
    from memline.importers import read_paths
    from memline.work import Priority

    with opened(logging=True) as memline:
        run = memline._run(Priority.BACKFILL, user=user, project=project)
        for item in read_paths(paths):
            run.take(item)
        runs.finish(memline, run, wait=wait, as_json=as_json)
