"""Commands for whoever runs memline for others."""

import os
import socket
from pathlib import Path
from typing import Annotated

import typer

from memline.cli.options import Json, opened
from memline.cli.output import complain, print_json, printable
from memline.text.numbers import counted

commands = typer.Typer()

_COLOURS = {"ok": "green", "failed": "red", "skipped": None}


@commands.command()
def doctor(
    timeout: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds to wait for each check.")] = 20,
    as_json: Json = False,
) -> None:
    """Check the store, broker, workers, beat, models and key, and say how to fix each."""
    from memline.monitoring.doctor import any_check_running

    findings = []
    with opened() as memline:
        for finding in memline.admin.examine(timeout):
            findings.append(finding)
            if not as_json:
                status = typer.style(f"{finding.status:<7}", fg=_COLOURS[finding.status])
                typer.echo(f"{status}  {finding.check:<8}  {printable(finding.detail)}")
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"healthy": healthy, "checks": findings})
    if any_check_running():
        os._exit(1)  # An ordinary exit aborts the process if a thread is still loading a model.
    if not healthy:
        raise typer.Exit(1)


@commands.command()
def alive() -> None:
    """Exit 0 if a worker or beat on this host has a fresh heartbeat. It is a container's health check."""
    with opened() as memline:
        hosts = memline.admin.hosts()
    if socket.gethostname() not in hosts:
        complain("no worker or beat on this host has a fresh heartbeat; `memline doctor` says more")
        raise typer.Exit(1)


@commands.command()
def migrate() -> None:
    """Create the store, or bring it up to date. If that fails, the store stays as it was."""
    with opened() as memline:
        store, revision, changed = memline.admin.migrate()
    typer.echo(f"The store at {store} {'is now' if changed else 'was already'} at revision {revision}.")


@commands.command()
def prepare() -> None:
    """Download and prepare the local models now, and not at their first use."""
    with opened() as memline:
        for name in memline.admin.prepare():
            typer.echo(f"{name} is ready.")


@commands.command("copy-store")
def copy_store(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty PostgreSQL or SQLite database.")],
) -> None:
    """Copy the whole store to another database. Stop whatever writes to it first."""
    with opened() as memline:
        target, rows = memline.admin.copy_store(url)
    typer.echo(
        f"Copied {counted(rows['memories'], 'memory', 'memories')} of {counted(rows['users'], 'user')}, "
        f"{counted(sum(rows.values()), 'row')} in all, to {target}. Set MEMLINE_DATABASE_URL to use it."
    )


@commands.command()
def backup(file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")]) -> None:
    """Copy a SQLite store to a file, while it stays in use. For PostgreSQL, use pg_dump."""
    with opened() as memline:
        typer.echo(printable(f"Backed {memline.admin.back_up(file)} up to {file}."))
