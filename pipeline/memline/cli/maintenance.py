"""`memline maintain`, which keeps the store small."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.options import Json, opened, time_option
from memline.cli.output import complain, print_fields, print_json
from memline.errors import MemlineError
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline import JobResult, Memline

commands = typer.Typer()

# A count's noun, its plural, and what became of them.
_PHRASES = {
    "expired": ("temporary memory", "temporary memories", "expired"),
    "downgraded": ("decision", None, "downgraded to fact"),
    "archived": ("decision", None, "archived"),
    "pruned": ("doubtful memory", "doubtful memories", "deleted"),
    "messages": ("old message", None, "removed from history"),
    "events": ("old event", None, "removed"),
    "reservations": ("stale spend reservation", None, "removed"),
    "withdrawn_summaries": ("withdrawn summary", "withdrawn summaries", "removed"),
    "unsure_pair": ("unsure pair", None, "to review"),
    "low_confidence": ("doubtful memory", "doubtful memories", "to review"),
    "stale": ("stale memory", "stale memories", "to review"),
    "written": ("summary", "summaries", "written"),
    "removed": ("summary", "summaries", "removed"),
    "unchanged": ("summary", "summaries", "up to date"),
    "put_off": ("summary", "summaries", "put off, as memories changed meanwhile"),
}


@commands.command()
def maintain(
    now: Annotated[
        datetime | None,
        time_option(help="Apply the rules as if it were this time. The changes are real without --dry-run."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be done, and do nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the lifecycle rules once, for every user.

    With Claude, the summaries cost money.
    """
    with opened() as memline:
        report = memline.maintain(now, dry_run=dry_run)
    if as_json:
        print_json(report)
    else:
        if dry_run:
            typer.echo(f"Dry run: nothing was changed. A run at {report.now:%Y-%m-%d %H:%M} UTC would give:")
        lines = [(name.capitalize(), _told(result)) for name, result in report.jobs.items()]
        print_fields([*lines, ("Back end", report.backend)])
    for name, error in report.errors.items():
        complain(f"the {name} job failed: {error}")
    if report.errors:
        raise typer.Exit(1)


def maintain_in_passing(memline: "Memline") -> None:
    """Stand in for beat in embedded mode. Trouble here is logged, and is not the command's failure."""
    from memline.telemetry.logs import log

    if memline.settings.broker_url is None:
        try:
            memline.maintain_due()
        except MemlineError as error:
            log.error("maintenance was put off", reason=str(error))


def _told(result: "JobResult") -> str:
    parts = []
    for name, count in result.counts.items():
        singular, plural, outcome = _PHRASES.get(name, (name, name, ""))
        if count:
            parts.append(f"{counted(count, singular, plural)} {outcome}".strip())
    if result.error:
        parts.append("failed")
    if result.skipped:
        parts.append(f"skipped: {result.skipped}")
    return "; ".join(parts) or "nothing to do"
