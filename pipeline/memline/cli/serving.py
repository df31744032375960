"""Commands for the HTTP server and its keys."""

import typer

commands = typer.Typer()
