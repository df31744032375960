"""Commands that show memories, and the profile."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from memline.cli.corrections import in_reach
from memline.cli.options import Json, MemoryId, Project, Tags, Types, User, opened, time_option
from memline.cli.output import dim, memory_line, print_fields, print_json, printable, to_print
from memline.domain.memory import Change, Memory, Source

commands = typer.Typer()


@commands.command()
def recall(
    query: Annotated[str, typer.Argument(help="A question, or some keywords.")],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most memories to show.")] = 8,
    as_of: Annotated[datetime | None, time_option(help="Show what was current at this time.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the parts of each score.")] = False,
    types: Types = None,
    tags: Tags = None,
    min_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="Only memories above this.")
    ] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Find the memories that bear on a question."""
    with opened() as memline:
        project = memline.project_name(project, user=user)
        hits = memline.recall(
            query,
            user=user,
            project=project,
            limit=limit,
            as_of=as_of,
            types=types or (),
            tags=tags or (),
            min_confidence=min_confidence,
        )
    for hit in to_print(hits, as_json, "Nothing relevant is remembered."):
        typer.echo(memory_line(hit.memory, within=project))
        if explain:
            parts = ", ".join(
                f"{name.replace('_', ' ')} {value:.3f}" for name, value in hit.explanation.items()
            )
            typer.echo(dim(f"{'':10}score {hit.score:.3f}: {parts}"))


@commands.command("list")
def list_memories(
    every_status: Annotated[
        bool, typer.Option("--all", help="Superseded, expired and archived ones too.")
    ] = False,
    types: Types = None,
    tags: Tags = None,
    limit: Annotated[int | None, typer.Option(min=1, help="The most memories to show.")] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List memories, most recently said first."""
    with opened() as memline:
        project = memline.project_name(project, user=user)
        status = None if every_status else "active"
        memories = memline.memories(
            user=user, project=project, status=status, types=types or (), tags=tags or (), limit=limit
        )
        least = memline.settings.min_confidence
    for memory in to_print(memories, as_json, "No memories here. `memline backfill PATH` imports a history."):
        doubt = (
            dim(f"  [unsure, {memory.confidence:.2f}: not recalled]") if memory.confidence <= least else ""
        )
        typer.echo(memory_line(memory, within=project) + doubt)


@commands.command()
def show(memory_id: MemoryId, user: User = None, project: Project = None, as_json: Json = False) -> None:
    """Show a memory with its quotes, dates and history."""
    with opened() as memline:
        memory = in_reach(memline, memory_id, user, project)
        history = memline.history(memory.id, user=user)
    if as_json:
        print_json(asdict(memory) | {"history": history})
        return
    typer.echo(printable(memory.content) + "\n")
    print_fields(
        [
            ("Id", memory.id),
            ("Type", f"{memory.type}, pinned" if memory.pinned else memory.type),
            ("Status", _standing(memory)),
            ("Confidence", f"{memory.confidence:.2f}"),
            ("Project", memory.project or "none (user-wide)"),
            ("Tags", ", ".join(memory.tags)),
            ("Reason", memory.reason),
        ]
    )
    typer.echo("\nSaid")
    for source in memory.sources:
        typer.echo(_source_lines(source))
    typer.echo("\nHistory")
    for change in history:
        typer.echo(_change_line(change))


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
    if_none = "The profile is empty. `memline profile --add ID` adds a memory to it."
    for memory in to_print(memories, as_json, if_none):
        typer.echo(memory_line(memory, within=project))


def _standing(memory: Memory) -> str:
    other_id = memory.superseded_by or memory.refined_by
    by = f" by {other_id}" if other_id else ""
    since = f" on {memory.superseded_at:%Y-%m-%d}" if memory.superseded_at else ""
    return f"{memory.status}{by}{since}"


def _source_lines(source: Source) -> str:
    place = f"conversation {source.conversation_id}" if source.conversation_id else f"by {source.origin}"
    place = f"the assistant in {place}" if source.conversation_id and source.origin == "assistant" else place
    place += f", message {source.message_id}" if source.message_id else ""
    place += ", in more general words" if source.general else ""
    from memline.text.clock import is_undated

    when = dim("undated" if is_undated(source.said_at) else f"{source.said_at:%Y-%m-%d %H:%M}")
    return f"  {when}  “{printable(source.quote)}”\n{'':20}{dim(printable(place))}"


def _change_line(change: Change) -> str:
    what = change.action
    what += " by" if change.other_id and what in ("superseded", "refined") else ""
    what += f" {change.other_id[:8]}" if change.other_id else ""
    what += f" “{change.wording}”" if change.wording else ""
    what += f": {change.detail}" if change.detail else ""
    return f"  {dim(f'{change.at:%Y-%m-%d %H:%M}')}  {printable(what)} {dim(f'({change.actor})')}"
