"""Options that several commands take, and the client that they all open."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memline.domain.memory import MemoryType
from memline.errors import InvalidInputError

if TYPE_CHECKING:
    from memline import Memline


def here_if_dot(value: str | None) -> str | None:
    if value != ".":
        return value
    from memline.importers.projects import project_of

    return project_of(str(Path.cwd()))


def _time(value: str) -> datetime:
    from memline.text.clock import parse_stamp

    try:
        return parse_stamp(value)
    except InvalidInputError as error:
        raise typer.BadParameter(str(error)) from None


def typed(value: str | None) -> str | None:
    """For text that is stored as typed: bytes that the locale could not decode would be lost."""
    if value and any("\udc80" <= character <= "\udcff" for character in value):
        raise typer.BadParameter("it is not in the locale's encoding; set the terminal and LANG to UTF-8")
    return value


def source_name(file: str) -> str:
    return "standard input" if file == "-" else file


def agrees(question: str, *, unasked: str, default: bool = False) -> bool:
    """`unasked` says what was left undone for lack of a terminal, and which option would do it."""
    if not sys.stdin.isatty():
        raise InvalidInputError(f"there is no terminal to ask on, so {unasked}")
    return typer.confirm(question, default=default, err=True)


def time_option(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help, parser=_time, metavar="TIME")


User = Annotated[str | None, typer.Option("--user", help="Whose memories. By default, MEMLINE_USER.")]
Project = Annotated[
    str | None,
    typer.Option("--project", help="A project, or `.` for the repository you are in.", callback=here_if_dot),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Wait = Annotated[bool, typer.Option("--wait", help="With a broker, wait until the workers have finished.")]
Types = Annotated[
    list[MemoryType] | None, typer.Option("--type", help="Only this type. Repeat it for several.")
]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="Only this tag. Repeat it for any of several.")]
MemoryId = Annotated[
    str, typer.Argument(metavar="ID", help="A memory's id, or its first four or more characters.")
]


@contextmanager
def opened(*, logging: bool = False, **settings: Any) -> Iterator["Memline"]:
    """`logging` is for commands that run the pipeline. The others spare themselves the import."""
    from memline import Memline
    from memline.config.settings import load_settings

    # A command is run by one person, so without `--user` it means the configured user.
    with Memline(**{"user": load_settings(**settings).user, **settings}) as memline:
        if logging:
            from memline.telemetry import logs

            logs.configure(memline.settings.log_level or "warning", service=False)
        yield memline
