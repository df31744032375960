"""A progress bar with its rate and the time left. It is drawn only on a terminal."""

import sys
from datetime import timedelta
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

    from memline.backfill.run import Progress

_MEGABYTE = 1_000_000
_UNITS = {"remembering": "events", "embedding": "excerpts"}


class Bars:
    """One bar at a time, for the phase that a run is in."""

    def __init__(self) -> None:
        self._phase: str | None = None
        self._bar: rich.progress.Progress | None = None

    @property
    def listener(self) -> "Progress | None":
        """None without a terminal, which spares the run the counting."""
        return self._show if sys.stderr.isatty() else None

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._phase = self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def _show(self, phase: str, done: int, total: int) -> None:
        if self._bar is None or phase != self._phase:
            self.clear()
            self._phase, self._bar = phase, _start(phase, done, total)
        [task] = self._bar.tasks
        self._bar.update(task.id, completed=done, total=total)
        self._bar.update(task.id, figures=figures(phase, done, total, task.speed))


def figures(phase: str, done: int, total: int, per_second: float | None) -> str:
    if unit := _UNITS.get(phase):
        amount, rate = f"{done:,}/{total:,} {unit}", f"{per_second or 0:,.1f}/s"
    else:
        amount = f"{done / _MEGABYTE:,.1f}/{total / _MEGABYTE:,.1f} MB"
        rate = f"{(per_second or 0) / _MEGABYTE:,.1f} MB/s"
    if not per_second:
        return amount
    return f"{amount}  {rate}  {timedelta(seconds=round((total - done) / per_second))} left"


def _start(phase: str, done: int, total: int) -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = ("{task.description}", BarColumn(bar_width=20), "{task.fields[figures]}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.add_task(phase.capitalize(), completed=done, total=total, figures="")
    bar.start()
    return bar
