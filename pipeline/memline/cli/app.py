"""Every command, gathered from the modules that define them."""

import io
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from memline.cli.output import complain
from memline.cli.sections import Sections
from memline.errors import MemlineError

_MODULES = (
    "setup",
    "publish",
    "backfill",
    "memories",
    "history",
    "profile",
    "context",
    "corrections",
    "projects",
    "forget",
    "transfer",
    "maintenance",
    "serve",
    "integrations",
    "backend",
    "pipeline",
    "services",
    "admin",
)

app = typer.Typer(
    cls=Sections,
    help="Long-term memory for Claude. Start with `memline setup`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in _MODULES:
    app.add_typer(import_module(f"memline.cli.{_name}").commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"memline {version('memline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


def run(arguments: list[str]) -> None:
    """Run one command and exit. What the person can mend is a message, and not a traceback."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="memline")
    except (MemlineError, OSError) as error:
        complain(str(error))
        try:
            sys.stdout.flush()
        except OSError:
            # Or Python would try once more as it exits, and report it again.
            with suppress(OSError):
                sys.stdout.close()
        sys.exit(1)
