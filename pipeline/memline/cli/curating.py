"""Commands that correct, forget and export memories."""

import typer

commands = typer.Typer()
