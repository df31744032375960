"""Removing old ledger rows, unended reservations and withdrawn summaries, and finishing a wipe."""

from collections.abc import Callable
from datetime import timedelta

from memline.lifecycle.job_run import JobRun
from memline.store import Connection
from memline.store.erasure import free_pages
from memline.store.operations import old_rows

# A call whose process died may have been charged, so it counts against its day's limit to the end.
_RESERVATION_LIFE = timedelta(days=2)


def tidy(run: JobRun) -> None:
    # A time in the future would take the rows of work that is still being waited for.
    now = min(run.now, run.runtime.clock())
    ledger_life = timedelta(days=run.runtime.settings.ledger_days)
    with run.runtime.database.read() as connection:
        events = old_rows.events_done_by(connection, now - ledger_life)
        reservations = old_rows.reservations_made_by(connection, now - _RESERVATION_LIFE)
        summaries = old_rows.withdrawn_summaries(connection)
    _remove(run, "events", events, old_rows.remove_events)
    _remove(run, "reservations", reservations, old_rows.remove_reservations)
    _remove(run, "withdrawn_summaries", summaries, old_rows.remove_withdrawn_summaries)
    database = run.runtime.database
    if database.is_sqlite and not run.dry_run and free_pages.open_request(database):
        run.counts["wipes"] = int(free_pages.wipe(database))


def _remove(run: JobRun, name: str, ids: list[int], remove: Callable[[Connection, list[int]], int]) -> None:
    run.counts[name] = len(ids) if run.dry_run else 0
    for batch in run.batches([] if run.dry_run else ids):
        with run.runtime.database.write() as connection:
            removed = remove(connection, batch)
        run.counts[name] += removed
