"""Commands that put memory into a prompt."""

import typer

commands = typer.Typer()
