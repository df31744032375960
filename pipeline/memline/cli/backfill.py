"""The commands that import a history."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.options import Json, Project, User, Yes, agrees, opened, time_option
from memline.cli.output import remark
from memline.cli.progress import Bars
from memline.cli.run_summary import conclude, describe, dollars, resumable
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline import Summary

commands = typer.Typer()

WaitForAll = Annotated[bool, typer.Option("--wait", help="Wait for the workers, and for batches to end.")]


@commands.command()
def backfill(
    paths: Annotated[
        list[Path], typer.Argument(help="Exports, transcripts, folders or zips.", readable=False)
    ],
    user: User = None,
    project: Project = None,
    since: Annotated[datetime | None, time_option(help="Skip conversations that ended before this.")] = None,
    date: Annotated[
        datetime | None,
        time_option(help="When conversations without times took place. By default, before all others."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count and estimate. Store and send nothing.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Read known messages again, and replace what was made of them.")
    ] = False,
    max_cost: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="DOLLARS", help="The most that this run may spend. It does not ask first."
        ),
    ] = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Extract through Message Batches: half price, within a day.")
    ] = False,
    yes: Yes = False,
    wait: WaitForAll = False,
    as_json: Json = False,
) -> None:
    """Import a chat history.

    Run it again to resume, or to add what is new in a later export. With a paid model it shows an estimate
    and asks before anything is stored or sent.
    """
    bars = Bars()

    def confirm(plan: "Summary") -> bool:
        bars.clear()
        _show_estimate(plan, max_cost)
        unasked = "nothing was stored or sent; add --yes or --max-cost DOLLARS"
        return yes or max_cost is not None or agrees(f"Send it to {_reader(plan)}?", unasked=unasked)

    with opened(logging=True) as memline:
        with resumable(), bars:
            summary = memline.backfill(
                paths,
                user=user,
                project=project,
                since=since,
                date=date,
                again=again,
                dry_run=dry_run,
                max_cost=max_cost,
                batch=batch,
                wait=wait or None,
                confirm=confirm,
                on_progress=bars.listener,
            )
        if summary.dry_run and not dry_run:
            remark("Nothing was stored or sent.")
            raise typer.Exit(1)
        if summary.undated:
            undated = counted(summary.undated, "conversation")
            mend = "--date TIME" if dry_run else "--again --date TIME"
            remark(f"{undated} without times counted as older than any with a date; {mend} dates them.")
        conclude(memline, summary, wait=wait, as_json=as_json)


@commands.command()
def batches(wait: WaitForAll = False, as_json: Json = False) -> None:
    """Go on with `backfill --batch`: take in the batches that have ended, and send those that wait."""
    with opened(logging=True) as memline:
        with resumable(), Bars() as bars:
            summary = memline.collect_batches(wait=wait or None, on_progress=bars.listener)
        if not (as_json or any(summary.events.values())):
            remark("There are no batches to go on with.")
            return
        conclude(memline, summary, wait=wait, as_json=as_json)


def _show_estimate(plan: "Summary", max_cost: float | None) -> None:
    if estimate := plan.estimate:
        work = [counted(plan.new_messages, "new message")] if plan.new_messages else []
        work += [counted(plan.resumed, "unfinished conversation")] if plan.resumed else []
        remark(f"Estimate for {_reader(plan)} to read {' and '.join(work)}: {describe(estimate)}.")
        if max_cost is not None and max_cost < estimate.dollars:
            remark(f"The cap of {dollars(max_cost)} is lower, so this run may stop before the end.")


def _reader(plan: "Summary") -> str:
    from memline.backends.registry import KINDS

    return KINDS[plan.backends[0]].label
