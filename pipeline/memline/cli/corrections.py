"""Commands that correct memories."""

from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.options import Json, MemoryId, Project, User, opened, typed
from memline.cli.output import memory_line, print_json
from memline.domain.memory import Memory, MemoryType
from memline.errors import NotFoundError

if TYPE_CHECKING:
    from memline import Memline

commands = typer.Typer()


@commands.command()
def edit(
    memory_id: MemoryId,
    text: Annotated[
        str | None, typer.Argument(help="The new text. Without it, the text stays.", callback=typed)
    ] = None,
    type_: Annotated[MemoryType | None, typer.Option("--type", help="The new type.")] = None,
    tags: Annotated[
        list[str] | None,
        typer.Option("--tag", help="A tag, in place of the old ones. Repeat it, or give '' for none."),
    ] = None,
    reason: Annotated[
        str | None, typer.Option(help="Why it was decided, or '' for no reason.", callback=typed)
    ] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Change a memory's text, type, tags or reason.

    Text with another meaning counts as said now. The old text stays in its history; `forget` erases it.
    """
    if all(each is None for each in (text, type_, tags, reason)):
        raise typer.BadParameter("give the new TEXT, or --type, --tag or --reason")
    with opened(logging=True) as memline:
        found = in_reach(memline, memory_id, user, project)
        memory = memline.edit(found.id, content=text, type=type_, tags=tags, reason=reason, user=user)
        print_result(memline, memory, user, project, as_json)


@commands.command()
def pin(memory_id: MemoryId, user: User = None, project: Project = None, as_json: Json = False) -> None:
    """Exempt a memory from expiry, downgrading and pruning."""
    with opened() as memline:
        memory = memline.pin(in_reach(memline, memory_id, user, project).id, user=user)
        print_result(memline, memory, user, project, as_json)


@commands.command()
def unpin(memory_id: MemoryId, user: User = None, project: Project = None, as_json: Json = False) -> None:
    """Let a pinned memory age like any other."""
    with opened() as memline:
        memory = memline.pin(in_reach(memline, memory_id, user, project).id, pinned=False, user=user)
        print_result(memline, memory, user, project, as_json)


@commands.command()
def promote(memory_id: MemoryId, user: User = None, project: Project = None, as_json: Json = False) -> None:
    """Make a temporary memory a decision."""
    with opened() as memline:
        memory = memline.promote(in_reach(memline, memory_id, user, project).id, user=user)
        print_result(memline, memory, user, project, as_json)


@commands.command()
def restore(memory_id: MemoryId, user: User = None, project: Project = None, as_json: Json = False) -> None:
    """Make a superseded, retracted, expired or archived memory current again."""
    with opened(logging=True) as memline:
        memory = memline.restore(in_reach(memline, memory_id, user, project).id, user=user)
        print_result(memline, memory, user, project, as_json)


@commands.command()
def merge(
    memory_id: MemoryId,
    other_id: Annotated[str, typer.Argument(metavar="OTHER", help="The memory to fold into it.")],
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Make two memories one, in the first one's words."""
    with opened() as memline:
        memory = memline.merge(in_reach(memline, memory_id, user, project).id, other_id, user=user)
        print_result(memline, memory, user, project, as_json)


@commands.command()
def unmerge(memory_id: MemoryId, user: User = None, project: Project = None, as_json: Json = False) -> None:
    """Undo a merge, whether you or the judge made it.

    The id of a memory that was merged in takes out that one alone.
    """
    with opened(logging=True) as memline:
        in_reach(memline, memory_id, user, project)
        parts = memline.unmerge(memory_id, user=user)
    if as_json:
        print_json(parts)
    else:
        typer.echo("\n".join(memory_line(part, within=project) for part in parts))


def in_reach(memline: "Memline", memory_id: str, user: str | None, project: str | None) -> Memory:
    """With a project, an id names only what `memline list --project` shows."""
    memory = memline.get(memory_id, user=user)
    if (project := memline.project_name(project, user=user)) and memory.project not in (None, project):
        raise NotFoundError(f"{memory.id[:8]} belongs to the project {memory.project}, not {project}")
    return memory


def print_result(
    memline: "Memline", memory: Memory, user: str | None, project: str | None, as_json: bool
) -> None:
    """The memory, and under it those that it supersedes."""
    if as_json:
        print_json(memory)
        return
    project = memline.project_name(project, user=user)
    typer.echo(memory_line(memory, within=project))
    for older in memline.memories(user=user, status="superseded"):
        if older.superseded_by == memory.id:
            typer.echo(memory_line(older, within=project))
