"""Backlog, memories and spend over time, worked out from what the store keeps anyway."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from memline.runtime.parts import Runtime
from memline.store.operations import series

_A_MONDAY = datetime(2024, 1, 1, tzinfo=UTC)


def edges_until(now: datetime, step: timedelta, steps: int) -> list[datetime]:
    """The edges of whole hours, days or weeks, the last of which holds `now`."""
    end = now - (now - _A_MONDAY) % step + step
    return [end - step * back for back in range(steps, -1, -1)]


def backlog(runtime: Runtime, user: str, edges: Sequence[datetime]) -> list[int]:
    with runtime.database.read() as connection:
        return peaks(series.waits(connection, user, edges[0]), edges)


def memories(runtime: Runtime, user: str, edges: Sequence[datetime]) -> tuple[list[int], list[int]]:
    """How many had been said by the end of each step: those that are active today, and the others."""
    with runtime.database.read() as connection:
        said = series.first_said(connection, user, runtime.clock() - runtime.timeline.temporary_life)

    def running_total(active: bool) -> list[int]:
        times = sorted(time for time, is_active in said if is_active == active)
        return [bisect_left(times, end) for end in edges[1:]]

    return running_total(active=True), running_total(active=False)


def spend(runtime: Runtime, edges: Sequence[datetime]) -> list[float]:
    with runtime.database.read() as connection:
        return series.spend(connection, edges)


def peaks(waits: Iterable[tuple[datetime, datetime | None]], edges: Sequence[datetime]) -> list[int]:
    """The most waits that overlapped in each step. One that took no time still counts."""
    moves = sorted(
        (time, ends) for wait in waits for time, ends in zip(wait, (False, True), strict=True) if time
    )
    waiting = done = 0
    found = []
    for end in edges:
        peak = waiting
        while done < len(moves) and moves[done][0] < end:
            waiting += -1 if moves[done][1] else 1
            peak = max(peak, waiting)
            done += 1
        found.append(peak)
    # The first figure is for the time before the first edge.
    return found[1:]
