"""Finishing a run, and its closing summary."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from memline.cli.maintenance import maintain_in_passing
from memline.cli.output import complain, print_fields, print_json, remark
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline import Estimate, Memline, Summary

_PROBLEMS_SHOWN = 20


def conclude(memline: "Memline", summary: "Summary", *, wait: bool, as_json: bool) -> None:
    """Report, and exit with 1 if anything was not taken in."""
    broker = bool(memline.settings.broker_url)
    if as_json:
        print_json(summary)
    else:
        print_fields(_fields(summary, broker=broker))
    problems = [f"{each.where}: {each.reason}" for each in summary.unreadable]
    problems += [
        f"event {each.id} failed: {each.error}; `memline retry` tries again" for each in summary.failures
    ]
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = ["there are more such problems; --json lists them"]
    problems += _unfinished(memline, summary, waited=wait or not broker)
    for problem in problems:
        complain(problem)
    if not summary.dry_run:
        maintain_in_passing(memline)
    if problems:
        raise typer.Exit(1)


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        remark("Interrupted. What was read is kept; run the same command to go on.")
        raise


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def describe(estimate: "Estimate") -> str:
    tokens = f"{estimate.input_tokens:,} tokens in, {estimate.output_tokens:,} out"
    return (
        f"about {dollars(estimate.dollars)} ({tokens})" if estimate.priced else f"{tokens}, price not known"
    )


def _unfinished(memline: "Memline", summary: "Summary", *, waited: bool) -> Iterator[str]:
    for trouble in summary.troubles:
        yield f"batches are held up: {trouble}; `memline batches` goes on"
    if summary.at_cap:
        yield (
            f"stopped at the cap with {counted(summary.at_cap, 'event')} unfinished; run the backfill again "
            "to go on, with a higher --max-cost to get further"
        )
    if waited and (pending := summary.events["pending"] - summary.at_cap - summary.in_batches):
        causes = "; ".join(memline.status().problems) or "waiting to be tried again"
        yield f"{counted(pending, 'event')} stored but not finished ({causes}); `memline retry` goes on"


def _fields(summary: "Summary", *, broker: bool) -> list[tuple[str, object]]:
    memories, events = summary.memories, summary.events
    known = f"{summary.known:,} already known"
    known += f" ({summary.resumed:,} unfinished before)" if summary.resumed else ""
    read = f"{counted(summary.read, 'conversation')}, {known}; {counted(summary.new_messages, 'new message')}"
    changes = f"{memories.added:,} added, {memories.merged:,} merged, {memories.superseded:,} superseded"
    kept = "to keep" if summary.dry_run else "kept for `memline search`"
    collector = "beat" if broker else "`memline batches`"
    pending = {
        "for the workers" if broker else "to be tried again": (
            events["pending"] - summary.at_cap - summary.in_batches
        ),
        f"in batches, which end within a day; {collector} takes them in": summary.in_batches,
        "at the cap": summary.at_cap,
    }
    reserved = ", with the most that work under way can cost" if events["pending"] > summary.at_cap else ""
    has_run = events["done"] or not (events["pending"] or summary.dry_run)
    backends = ", ".join(summary.backends)
    if not events["done"]:
        backends += " will run" if events["pending"] else " would run" if summary.dry_run else ""
        backends += ", unless the workers are set otherwise" if broker and not has_run else ""
    return [
        ("Dry run", summary.dry_run and "nothing was stored or sent"),
        ("Read", (summary.read or summary.skipped or summary.unreadable) and read),
        ("Finished", not summary.read and events["done"] and counted(events["done"], "event")),
        ("Skipped", "; ".join(f"{count:,} {reason}" for reason, count in summary.skipped.most_common())),
        ("Failed", len(summary.unreadable) + events["failed"]),
        ("Pending", "; ".join(f"{counted(count, 'event')} {why}" for why, count in pending.items() if count)),
        ("Memories", has_run and changes),
        ("History", summary.messages_kept and f"{counted(summary.messages_kept, 'message')} {kept}"),
        ("Estimate", summary.dry_run and summary.estimate and describe(summary.estimate)),
        ("Cost", summary.cost and f"{dollars(summary.cost)}{reserved}"),
        ("Back end", backends),
    ]
