"""Commands that watch and mend the pipeline."""

from typing import Annotated

import typer

from memline.cli.options import Json, opened
from memline.cli.output import complain, print_fields, print_json
from memline.text.numbers import counted

commands = typer.Typer()

_PAST_THE_CAP = "run their backfill again to go on, with a new --max-cost"
_BATCHES_END = "a batch ends within a day, and beat or `memline batches` takes it in"

OneUser = Annotated[str | None, typer.Option("--user", help="Only this user. By default, everyone.")]


@commands.command()
def status(user: OneUser = None, as_json: Json = False) -> None:
    """Show how the pipeline stands, and what has failed."""
    with opened() as memline:
        report = memline.status(user=user)
    if as_json:
        print_json(report)
        return
    today, total = report.spend_today, report.spend
    unpriced = f"{total.input_tokens + total.output_tokens:,} tokens, free or of unknown price,"
    cost = f"${today.cost:.4f} today, ${total.cost:.4f}" if total.cost else unpriced
    print_fields(
        [
            ("Store", report.store),
            ("Runs", f"{report.mode}, with the {report.backend} back end"),
            ("Hooks use", report.hooks_use),
            ("Events", _tally(report.events)),
            ("Waiting at", _tally(report.stages)),
            ("At a cap", report.at_cap and f"{counted(report.at_cap, 'event')}; {_PAST_THE_CAP}"),
            ("In batches", report.in_batches and f"{counted(report.in_batches, 'event')}; {_BATCHES_END}"),
            ("Memories", _tally(report.memories) or "none"),
            ("History", _history(report.history)),
            ("Spend", total.calls and f"{cost} in {counted(total.calls, 'call')}"),
            *(("Problem", problem) for problem in report.problems),
            *(
                ("Failed", f"event {each.id} at {each.stage or 'intake'}: {each.error}")
                for each in report.failures
            ),
            *(
                (
                    "Hook failed",
                    f"{each.hook}, {counted(each.times, 'time')}, last at {each.at:%Y-%m-%d %H:%M} UTC: "
                    f"{each.reason}",
                )
                for each in report.hook_failures
            ),
        ]
    )


@commands.command()
def retry(
    event_ids: Annotated[
        list[int] | None, typer.Argument(help="Failed events. By default, all of them.")
    ] = None,
    user: OneUser = None,
) -> None:
    """Try failed and waiting events again."""
    from memline.ingest.drain import PATIENCE_SECONDS

    with opened(logging=True) as memline:
        typer.echo(f"Queued {counted(memline.retry(event_ids or None, user=user), 'failed event')} again.")
        if memline.settings.broker_url:
            return
        memline.drain(patience=PATIENCE_SECONDS)
        report = memline.status(user=user)
        typer.echo(f"Events: {_tally(report.events)}")
        if event_ids:
            unfinished = any(memline.event(each).state != "done" for each in event_ids)
        else:
            unfinished = bool(report.events["pending"] or report.events["failed"])
    if unfinished:
        complain("some events are still not done; `memline status` says why")
        raise typer.Exit(1)


def _history(counts: dict[str, int]) -> str:
    size = f"{counted(counts['conversations'], 'conversation')}, {counted(counts['messages'], 'message')}"
    if awaiting := counts["awaiting_vectors"]:
        size += f"; {counted(awaiting, 'excerpt')} still to embed, which workers or `memline retry` do"
    return size if counts["conversations"] else "none"


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
