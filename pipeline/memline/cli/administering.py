"""Commands for whoever runs memline for others."""

import typer

commands = typer.Typer()
