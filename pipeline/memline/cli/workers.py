"""Commands that start Celery."""

from enum import StrEnum
from importlib import import_module
from typing import Annotated, Literal

import typer

commands = typer.Typer()


class Queue(StrEnum):
    INGEST = "ingest"
    EXTRACT = "extract"
    EMBED = "embed"
    DEDUPE = "dedupe"
    CONFLICTS = "conflicts"
    WRITE = "write"
    SWEEP = "sweep"
    MAINTAIN = "maintain"


@commands.command()
def worker(
    stages: Annotated[
        list[Queue] | None,
        typer.Option("--stage", help="A queue to take. Repeat it for several. By default, all."),
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Tasks at once. By default, MEMLINE_CONCURRENCY.")
    ] = None,
    pool: Annotated[
        Literal["threads", "processes"],
        typer.Option(help="Threads share one copy of the models; processes do not."),
    ] = "threads",
) -> None:
    """Run a Celery worker."""
    # By name, because the library does not import the packages that are built on it.
    import_module("memline_schedules.timetable")  # Its periodic tasks run on workers too.
    import_module("memline_workers.launch").run_worker(
        [f"memline.{queue}" for queue in stages or Queue], concurrency, processes=pool == "processes"
    )


@commands.command()
def beat() -> None:
    """Run celery-beat: the sweeper and the maintenance jobs."""
    import_module("memline_schedules.launch").run_beat()
