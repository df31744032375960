"""Results go to standard output, and everything else to standard error."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

import typer

from memline.domain.memory import Memory, Status

Item = TypeVar("Item")

# A terminal would obey control characters and direction overrides in someone's text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def dim(text: str) -> str:
    return typer.style(text, dim=True)


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False)
    # A file name that is not UTF-8 holds lone surrogates, which this turns into JSON's own escapes.
    typer.echo(text.encode("utf-8", "backslashreplace"))


def to_print(items: Sequence[Item], as_json: bool, if_none: str) -> Sequence[Item]:
    """The items that are left to print as text: none after printing them as JSON, or saying `if_none`."""
    if as_json:
        print_json(items)
    elif not items:
        remark(if_none)
    return () if as_json else items


def remark(text: str) -> None:
    typer.echo(printable(text), err=True)


def complain(text: str) -> None:
    remark(f"memline: {text}")


def memory_line(memory: Memory, *, within: str | None = None) -> str:
    """One line for a memory. Its project is shown unless the reader is `within` it."""
    notes = []
    if memory.is_finding:
        notes.append("the assistant's finding")
    if memory.pinned:
        notes.append("pinned")
    if memory.refined_by:
        notes.append(f"refined by {memory.refined_by[:8]}")
    elif memory.status is not Status.ACTIVE:
        notes.append(f"superseded by {memory.superseded_by[:8]}" if memory.superseded_by else memory.status)
    if memory.project not in (None, within):
        notes.append(f"in {memory.project}")
    aside = dim(f"  [{printable('; '.join(notes))}]") if notes else ""
    from memline.text.clock import day_of

    lead = dim(f"{memory.id[:8]}  {day_of(memory.said_at):<10}  {memory.type:<10}")
    return f"{lead}  {printable(memory.content)}{aside}"


def print_fields(fields: Iterable[tuple[str, object]]) -> None:
    """Labelled lines, without those that have no value."""
    shown = [(label, value) for label, value in fields if value]
    width = max((len(label) for label, _ in shown), default=0)
    for label, value in shown:
        typer.echo(f"{dim(label.ljust(width))}  {printable(str(value))}")
