"""Removing old ledger rows, the reservations of calls that never ended, and withdrawn summaries."""

from collections.abc import Callable
from datetime import timedelta

from memline.lifecycle.turn import Turn
from memline.store import Connection, housekeeping

# A call whose process died may have been charged, so it counts against its day's limit to the end.
_RESERVATION_LIFE = timedelta(days=2)


def tidy(turn: Turn) -> None:
    # A time in the future would take the rows of work that is still being waited for.
    now = min(turn.now, turn.runtime.clock())
    ledger_life = timedelta(days=turn.runtime.settings.ledger_days)
    with turn.runtime.database.read() as connection:
        events = housekeeping.events_done_by(connection, now - ledger_life)
        reservations = housekeeping.reservations_made_by(connection, now - _RESERVATION_LIFE)
        summaries = housekeeping.withdrawn_summaries(connection)
    _remove(turn, "events", events, housekeeping.remove_events)
    _remove(turn, "reservations", reservations, housekeeping.remove_reservations)
    _remove(turn, "withdrawn_summaries", summaries, housekeeping.remove_withdrawn_summaries)


def _remove(turn: Turn, name: str, ids: list[int], remove: Callable[[Connection, list[int]], int]) -> None:
    turn.counts[name] = len(ids) if turn.dry_run else 0
    for batch in turn.batches([] if turn.dry_run else ids):
        with turn.runtime.database.write() as connection:
            removed = remove(connection, batch)
        turn.counts[name] += removed
