"""Commands for whoever runs memline for others."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.options import Json
from memline.cli.output import complain, counted, print_json, printable

if TYPE_CHECKING:
    from memline.runtime.parts import Runtime
    from memline.store.database import Database

commands = typer.Typer()

_COLOURS = {"ok": "green", "failed": "red", "skipped": None}


@commands.command()
def doctor(
    timeout: Annotated[float, typer.Option(min=0.1, max=3600, help="Seconds to wait for each check.")] = 20,
    as_json: Json = False,
) -> None:
    """Check the store, broker, workers, beat, models and key, and say how to mend each."""
    from memline.monitoring.doctor import any_check_running, examine

    findings = []
    for finding in examine(_runtime(), timeout):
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
    import socket

    from memline.store import schema
    from memline.store.operations import heartbeats
    from memline.text.clock import utc_now

    with _store(create=False) as database, database.read() as connection:
        running = heartbeats.running(connection, utc_now()) if schema.revision_of(connection) else []
    if not any(process.host == socket.gethostname() for process in running):
        complain("no worker or beat on this host has a fresh heartbeat; `memline doctor` says more")
        raise typer.Exit(1)


@commands.command()
def migrate() -> None:
    """Create the store, or bring it up to date. If that fails, the store stays as it was."""
    from memline.store import schema

    with _store(create=True) as database:
        state = "was already" if schema.is_current(database) else "is now"
        schema.ensure_current(database)
        typer.echo(f"The store at {database.name} {state} at revision {schema.REVISIONS[-1]}.")


@commands.command()
def prepare() -> None:
    """Download and export the local models now, and not at their first use."""
    from memline.models.cache import ensure_exported
    from memline.monitoring.doctor import needed_models

    runtime = _runtime()
    for kind, name in needed_models(runtime):
        ensure_exported(runtime.settings.model_cache, kind, name)
        typer.echo(f"{name} is ready.")


@commands.command("copy-store")
def copy_store(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty PostgreSQL or SQLite database.")],
) -> None:
    """Copy the whole store to another database. Stop whatever writes to it first."""
    from memline.store.database import Database
    from memline.store.transfer import store_copy

    with _store(create=False) as source, closing(Database(url, Path.cwd())) as target:
        rows = store_copy.copy(source, target)
    typer.echo(
        f"Copied {counted(rows['memories'], 'memory', 'memories')} of {counted(rows['users'], 'user')}, "
        f"{counted(sum(rows.values()), 'row')} in all, to {target.name}. Set MEMLINE_DATABASE_URL to use it."
    )


@commands.command()
def backup(file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")]) -> None:
    """Copy a SQLite store to a file, while it stays in use. For PostgreSQL, use pg_dump."""
    from memline.store.transfer import store_copy

    with _store(create=False) as database:
        store_copy.back_up(database, file)
    typer.echo(printable(f"Backed {database.name} up to {file}."))


def _runtime() -> "Runtime":
    from memline.config.settings import load_settings
    from memline.runtime.parts import Runtime

    return Runtime(load_settings())


def _store(*, create: bool) -> "closing[Database]":
    """Not through the runtime, which would migrate it."""
    from memline.config.settings import load_settings
    from memline.store.database import Database

    return closing(Database.of(load_settings(), create=create))
