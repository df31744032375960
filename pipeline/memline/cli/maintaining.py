"""Commands that keep the store small."""

import typer

commands = typer.Typer()
