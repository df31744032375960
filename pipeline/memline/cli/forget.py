"""The command that forgets."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.corrections import in_reach
from memline.cli.options import Json, Project, User, Yes, opened
from memline.cli.output import memory_line, print_json, printable, remark
from memline.errors import InvalidInputError, NotFoundError
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline import Erasure, Memline

commands = typer.Typer()


@commands.command()
def forget(
    memory_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Memories' ids.")] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Forget what was said in this conversation.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Forget the whole user or, with --project, only that project.")
    ] = False,
    yes: Yes = False,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Erase memories, a conversation, a project or a user, for good.

    --project by itself forgets that project, with everything that was said in it.
    """
    _check_choice(bool(memory_ids), conversation, everything, project)
    with opened() as memline:
        whose = f"the user {memline.admin.user_id(user)!r}"
        if memory_ids:
            chosen = {m.id: m for m in (in_reach(memline, each, user, project) for each in memory_ids)}
            for memory in () if yes else chosen.values():
                typer.echo(memory_line(memory, within=project), err=True)
            what, erase = counted(len(chosen), "memory", "memories"), partial(memline.forget, list(chosen))
        elif conversation:
            what = f"all that {whose} said in the conversation {conversation!r}"
            erase = partial(memline.forget_conversation, conversation)
        elif project:
            project = memline.project_name(project, user=user) or project
            what = f"all that {whose} said in the project {project!r}, user-wide memories too,"
            erase = partial(memline.forget_project, project)
        else:
            what, erase = f"everything of {whose}, API keys too,", partial(memline.forget_user)
        if not yes:
            _confirm(f"Forget {what} for good?")
        erasure = erase(user=user)
        if not erasure.found:  # A misspelt name must not pass for done.
            raise NotFoundError(f"this store has nothing of {whose}; check the name and the store")
        if as_json:
            print_json(erasure)
        else:
            _report(memline, erasure, user)
        say_what_is_left(memline, erasure)


def _check_choice(ids: bool, conversation: str | None, everything: bool, project: str | None) -> None:
    # An unset shell variable must not widen `--all --project "$P"` to the whole user.
    if "" in (project, conversation):
        raise typer.BadParameter("--project and --conversation cannot be empty")
    if conversation and project:
        raise typer.BadParameter("give --conversation or --project, not both")
    chosen = sum((ids, conversation is not None, everything))
    if chosen > 1 or not (chosen or project):
        raise typer.BadParameter("give one of: memories' ids, --conversation, --project, --all")


def _confirm(question: str) -> None:
    typer.echo(f"{printable(question)} [y/N] ", err=True, nl=False)
    if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
        raise InvalidInputError("nothing was forgotten; answer `y`, or pass --yes")


def _report(memline: "Memline", erasure: "Erasure", user: str | None) -> None:
    parts = [counted(erasure.memories, "memory", "memories"), counted(erasure.sources, "source")]
    events = f", and cleared {counted(erasure.events, 'unfinished event')}" if erasure.events else ""
    typer.echo(f"Forgot {' and '.join(parts)}{events}.")
    if erasure.messages:
        typer.echo(f"In history, {counted(erasure.messages, 'message')} went or lost those words.")
    if erasure.remaining:
        typer.echo("These were kept, and say much the same:")
        for memory_id in erasure.remaining:
            typer.echo(memory_line(memline.get(memory_id, user=user)))


def say_what_is_left(memline: "Memline", erasure: "Erasure") -> None:
    if erasure.wiped:
        return
    if doubtful := erasure.doubtful_events:
        remark(
            f"{counted(len(doubtful), 'unfinished event')} may say it in other words. "
            "When `memline status` shows none left, search for it again and forget what you find."
        )
    elif erasure.wiping:
        remark("The store's file is being rewritten in the background, to clear any stray copy.")
    elif memline.admin.is_sqlite:
        remark(
            "The store's files may still hold the text, because another process is busy with them "
            "or the disk is full. Run `memline wipe` later."
        )
    if not memline.admin.is_sqlite:
        remark("PostgreSQL keeps deleted rows in its files until `memline wipe`, and in its WAL and backups.")


@commands.command()
def wipe() -> None:
    """Clear forgotten text out of the store's files, if `forget` said that some may be left."""
    with opened() as memline:
        memline.admin.wipe()
        typer.echo(
            "The store's files hold no forgotten text."
            if memline.admin.is_sqlite
            else "The tables were rewritten. PostgreSQL's WAL and your backups may still hold forgotten text."
        )
