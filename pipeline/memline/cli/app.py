"""Every command, gathered from the modules that define them."""

from importlib import import_module
from typing import Annotated

import typer

_MODULES = (
    "publishing",
    "backfill",
    "reading",
    "prompting",
    "curating",
    "forgetting",
    "moving",
    "maintaining",
    "serving",
    "integrations",
    "operating",
    "services",
    "administering",
)

app = typer.Typer(
    help="Long-term memory for Claude.",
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
