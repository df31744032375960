"""Showing a run's progress and its closing summary."""

from typing import TYPE_CHECKING

import typer

from memline.cli.maintaining import maintain_in_passing
from memline.cli.output import complain, counted, print_fields, print_json

if TYPE_CHECKING:
    from memline.client import Memline
    from memline.runs import Run, Summary

# Long enough for every retry of an event, and for a short outage.
PATIENCE_SECONDS = 20


def finish(memline: "Memline", run: "Run", *, wait: bool, as_json: bool) -> None:
    """Process or wait, report, and exit with 1 if anything was not taken in."""
    waiting = wait or not memline.settings.broker_url
    if waiting:
        _process(run)
    summary = run.summary()
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary)
    problems = [f"{each.where}: {each.reason}" for each in summary.unreadable]
    problems += [
        f"event {each.id} failed: {each.error}; `memline retry` tries again" for each in summary.failures
    ]
    if waiting and (pending := summary.events["pending"]):
        causes = "; ".join(memline.status().problems) or "waiting to be tried again"
        problems.append(
            f"{counted(pending, 'event')} stored but not finished ({causes}); `memline retry` goes on"
        )
    for problem in problems:
        complain(problem)
    maintain_in_passing(memline)
    if problems:
        raise typer.Exit(1)


def _process(run: "Run") -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Remembering", total=sum(run.counts().values()))
        run.finish(
            PATIENCE_SECONDS, lambda counts: bar.update(task, completed=counts["done"] + counts["failed"])
        )


def _print_summary(summary: "Summary") -> None:
    memories = summary.memories
    read = f"{counted(summary.read, 'conversation')}, {summary.known:,} with nothing new"
    changes = f"{memories.added:,} added, {memories.merged:,} merged, {memories.superseded:,} superseded"
    print_fields(
        [
            ("Read", f"{read}; {counted(summary.new_messages, 'new message')}"),
            ("Skipped", "; ".join(f"{count:,} {reason}" for reason, count in summary.skipped.most_common())),
            ("Failed", len(summary.unreadable) + summary.events["failed"]),
            ("Pending", summary.events["pending"]),
            ("Memories", changes if summary.events["done"] or not summary.events["pending"] else None),
            ("Back end", ", ".join(summary.backends)),
        ]
    )
