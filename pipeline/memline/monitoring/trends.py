"""Backlog, memories and spend over time, worked out from what the store keeps anyway."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from memline.recall import lookup
from memline.runtime.parts import Runtime
from memline.store.operations import series
from memline.store.operations.series import Wait


class Trends(NamedTuple):
    """A figure for each step. Memories count from when they were said, by whether they are active today."""

    active: list[int]
    retired: list[int]
    backlog: list[int]
    spend: list[float]


def edges_until(now: datetime, step: timedelta, steps: int) -> list[datetime]:
    """The edges of whole hours, days or weeks, on the clock of `now`, which the last one holds."""
    a_monday = datetime(2024, 1, 1, tzinfo=now.tzinfo)
    end = now - (now - a_monday) % step + step
    return [end - step * back for back in range(steps, -1, -1)]


def between(runtime: Runtime, user: str, edges: Sequence[datetime]) -> Trends:
    with runtime.database.read() as connection:
        said = series.first_said(connection, user, lookup.expiry(runtime))
        waits = [wait for event in series.waits(connection, user, edges[0]) for wait in _joined(event)]
        spend = series.spend(connection, edges)

    def running_total(active: bool) -> list[int]:
        times = sorted(time for time, is_active in said if is_active == active)
        return [bisect_left(times, end) for end in edges[1:]]

    return Trends(running_total(active=True), running_total(active=False), peaks(waits, edges), spend)


def peaks(waits: Iterable[Wait], edges: Sequence[datetime]) -> list[int]:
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


def _joined(waits: list[Wait]) -> list[Wait]:
    """An event counts once, however many of its parts wait."""
    joined: list[Wait] = []
    for start, end in sorted(waits, key=lambda wait: wait[0]):
        if joined and ((last := joined[-1][1]) is None or start <= last):
            joined[-1] = (joined[-1][0], last and end and max(last, end))
        else:
            joined.append((start, end))
    return joined
