"""The command that shows and changes the profile."""

from typing import Annotated

import typer

from memline.cli.corrections import in_reach
from memline.cli.options import Json, Project, User, opened
from memline.cli.output import memory_line, print_json, remark

commands = typer.Typer()


@commands.command()
def profile(
    add: Annotated[list[str] | None, typer.Option(metavar="ID", help="Add this memory to it.")] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take this memory out. It is still recalled.")
    ] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show the memories that come with every request, most important first."""
    with opened() as memline:
        added, removed = (
            [in_reach(memline, each, user, project).id for each in given or ()] for given in (add, remove)
        )
        for memory_id in added:
            memline.add_to_profile(memory_id, user=user)
        for memory_id in removed:
            memline.remove_from_profile(memory_id, user=user)
        memories = memline.profile(user=user, project=project)
    if as_json:
        print_json(memories)
        return
    for memory in memories:
        typer.echo(memory_line(memory, within=project))
    if not memories:
        remark("The profile is empty. `memline profile --add ID` adds a memory to it.")
