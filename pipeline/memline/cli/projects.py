"""`memline projects`."""

from typing import Annotated

import typer

from memline.cli.options import Json, User, Yes, here_if_dot, opened
from memline.cli.output import dim, printable, to_print
from memline.text.numbers import counted

commands = typer.Typer()
projects = typer.Typer()
commands.add_typer(projects, name="projects")

Named = Annotated[
    str,
    typer.Argument(help="A project's name or folder, or `.` for the one you are in.", callback=here_if_dot),
]


@projects.callback(invoke_without_command=True)
def list_projects(context: typer.Context, user: User = None, as_json: Json = False) -> None:
    """List projects, with the other folders and names that lead to each."""
    if context.invoked_subcommand:
        if user is not None or as_json:
            raise typer.BadParameter(f"put options after `{context.invoked_subcommand}`")
        return
    with opened() as memline:
        found = memline.projects(user=user)
    for project in to_print(found, as_json, "There are no projects yet."):
        count = counted(project.memories, "memory", "memories")
        typer.echo(f"{printable(project.name)}  {dim(count)}")
        for name in project.also_known_as:
            typer.echo(dim(f"    also {printable(name)}"))


@projects.command()
def rename(
    project: Named, name: Annotated[str, typer.Argument(help="Its new name.")], user: User = None
) -> None:
    """Give a project another name. Its folders and its old name still lead to it."""
    with opened() as memline:
        memline.rename_project(project, name, user=user)
    typer.echo(printable(f"{project} is now {name}."))


@projects.command()
def merge(project: Named, into: Named, user: User = None, yes: Yes = False) -> None:
    """Move everything of the first project into the second. It cannot be undone."""
    if not yes:
        typer.confirm(printable(f"Merge {project} into {into}, for good?"), abort=True, err=True)
    with opened(logging=True) as memline:
        name = memline.merge_projects(project, into, user=user)
    typer.echo(printable(f"{project} is now part of {name}."))
