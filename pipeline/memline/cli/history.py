"""Commands that search and read past conversations."""

import re
import shlex
import shutil
import textwrap
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memline.cli.options import Json, Project, User, opened, time_option
from memline.cli.output import dim, print_json, printable, to_print
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline import Excerpt, KeptConversation, KeptMessage, Memline

commands = typer.Typer()

_WIDEST = 100
_RANDOM_UUID = re.compile(r"[\da-f]{8}-[\da-f]{4}-4[\da-f-]{21}")

Since = Annotated[datetime | None, time_option(help="Only from this time or day on.")]
Until = Annotated[datetime | None, time_option(help="Only up to this time, or to the end of this day.")]


@commands.command()
def search(
    query: Annotated[str, typer.Argument(help="A question, or some keywords.")],
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most excerpts to show.")] = 8,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Search what you and the assistant said in past conversations."""
    with opened() as memline:
        zone = _zone(memline)
        excerpts = memline.search(
            query, user=user, project=project, limit=limit, **_period(since, until, zone)
        )
        if_none = "" if excerpts else _why_nothing(memline, user, "Nothing in history matches that.")
    for excerpt in to_print(excerpts, as_json, if_none):
        about = _about(excerpt.title, excerpt.project, project)
        typer.echo(dim(f"{_speaker(excerpt, zone)}  {about}".rstrip()))
        _print_text(excerpt.text)
        place = f"{_short(excerpt.conversation_id)} --around {_short(excerpt.message_id)}"
        typer.echo(dim(f"  memline conversation {place}{_naming(user)}\n"))


@commands.command()
def conversations(
    since: Since = None,
    until: Until = None,
    limit: Annotated[int | None, typer.Option(min=1, help="The most conversations to show.")] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List past conversations, newest first, each with its hand-off."""
    with opened() as memline:
        zone = _zone(memline)
        listed = memline.conversations(user=user, project=project, limit=limit, **_period(since, until, zone))
        if_none = "" if listed else _why_nothing(memline, user, "History has no conversation there.")
    for number, each in enumerate(to_print(listed, as_json, if_none)):
        if number:
            typer.echo()
        _print_heading(each, zone, project)


@commands.command()
def conversation(
    conversation_id: Annotated[
        str, typer.Argument(metavar="ID", help="A conversation's id, or its first four or more characters.")
    ],
    around: Annotated[
        str | None, typer.Option(metavar="MESSAGE", help="Only this message and its neighbours.")
    ] = None,
    before: Annotated[int, typer.Option(min=0, help="With --around, how many messages before it.")] = 3,
    after: Annotated[int, typer.Option(min=0, help="With --around, how many messages after it.")] = 3,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Read a past conversation, or the part around a message that `search` found."""
    with opened() as memline:
        zone = _zone(memline)
        kept = memline.conversation(conversation_id, user=user, around=around, before=before, after=after)
    if as_json:
        print_json(kept)
        return
    _print_heading(kept, zone, None, handoff=around is None)
    if kept.earlier:
        typer.echo(dim(f"\n… {counted(kept.earlier, 'earlier message')}; --before shows more"))
    for message in kept.messages:
        typer.echo(dim(f"\n{_speaker(message, zone)}  {_short(message.message_id)}"))
        _print_text(message.text)
    if kept.later:
        typer.echo(dim(f"\n… {counted(kept.later, 'later message')}; --after shows more"))


def _print_heading(kept: "KeptConversation", zone: str, within: str | None, *, handoff: bool = True) -> None:
    lead = f"{_when(kept.ended_at, zone)}  {printable(kept.conversation_id)}"
    size = counted(kept.message_count, "message")
    typer.echo(f"{dim(lead)}  {dim(size)}  {_about(kept.title, kept.project, within)}".rstrip())
    for label, text in kept.handoff.labelled() if handoff else ():
        _print_text(f"{label}: {text}")


def _print_text(text: str) -> None:
    """Indented, so that no line of it can pass for a heading. Lists and code keep their shape."""
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    for line in text.expandtabs(4).split("\n"):
        indent = " " * (2 + min(len(line) - len(line.lstrip()), width // 2))
        wrapper.initial_indent = wrapper.subsequent_indent = indent
        typer.echo(wrapper.fill(printable(line)))


def _speaker(said: "Excerpt | KeptMessage", zone: str) -> str:
    return f"{_when(said.said_at, zone)}  {printable(said.name or said.role)}"


def _about(title: str | None, project: str | None, within: str | None) -> str:
    place = f"[in {project}]" if project not in (None, within) else ""
    return "  ".join(printable(part) for part in (title, place) if part)


def _when(moment: datetime, zone: str) -> str:
    from memline.text.clock import in_zone, is_undated

    return f"{'undated':<16}" if is_undated(moment) else f"{in_zone(moment, zone):%Y-%m-%d %H:%M}"


def _short(name: str) -> str:
    """For a shell. The start of a random UUID will do, but not of one that begins with the time."""
    return printable(shlex.quote(name[:8] if _RANDOM_UUID.fullmatch(name) else name))


def _naming(user: str | None) -> str:
    return f" --user {printable(shlex.quote(user))}" if user else ""


def _zone(memline: "Memline") -> str:
    """A person at a terminal means their own days."""
    from memline.text.clock import MACHINE_ZONE

    return memline.settings.timezone or MACHINE_ZONE


def _period(since: datetime | None, until: datetime | None, zone: str) -> dict[str, Any]:
    from memline.text.clock import period_bound

    return {
        "since": since and period_bound(since, zone, end=False),
        "until": until and period_bound(until, zone, end=True),
    }


def _why_nothing(memline: "Memline", user: str | None, otherwise: str) -> str:
    if memline.conversations(user=user, limit=1):
        return otherwise
    if not memline.settings.keep_history:
        return "History is empty, because MEMLINE_KEEP_HISTORY is false."
    return "History is empty. `memline backfill PATH` fills it, also from files that were imported before."
