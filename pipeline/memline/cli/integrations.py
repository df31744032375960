"""Commands for Claude Code and MCP."""

import typer

commands = typer.Typer()
