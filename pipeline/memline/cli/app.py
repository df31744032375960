"""Every command, gathered from the modules that define them, and its section in `memline --help`."""

import io
import sys
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memline import cli
from memline.cli.output import complain
from memline.errors import MemlineError

SECTIONS = {
    "Every day": "setup search recall list remember forget open status",
    "See what is kept": "conversations conversation profile show projects",
    "Correct memories": "review edit pin unpin promote restore merge unmerge",
    "Bring in and take out": "backfill batches publish export import entities documents",
    "Connect a model or a program": "backend chat context calibrate evaluate hooks hook mcp serve keys",
    "Look after the store": "doctor retry maintain backup migrate copy-store reembed wipe prepare",
    "Run it for a team": "worker beat alive",
}
_OTHERS = "Other commands"
_WHOLE_SENTENCE = 200


class _Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {title: names.split() for title, names in SECTIONS.items()}
        placed = {name for names in sections.values() for name in names}
        sections[_OTHERS] = [name for name in self.commands if name not in placed]
        width = max(map(len, self.commands))
        for title, names in sections.items():
            if rows := [
                (name.ljust(width), self.commands[name].get_short_help_str(_WHOLE_SENTENCE)) for name in names
            ]:
                with formatter.section(title):
                    formatter.write_dl(rows)


app = typer.Typer(
    cls=_Sections,
    help="Long-term memory for Claude. Start with `memline setup`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in iter_modules(cli.__path__, "memline.cli."):
    if _commands := getattr(import_module(_module.name), "commands", None):
        app.add_typer(_commands)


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
