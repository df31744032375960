"""Importing a history from files."""

from collections.abc import Callable, Iterable
from datetime import datetime
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from memline.api.base import DEFAULT, Base, User
from memline.errors import InvalidInputError
from memline.text.clock import parse_stamp, parse_time

if TYPE_CHECKING:
    from memline.backfill.run import Progress, Summary


class Importing(Base):
    def backfill(
        self,
        paths: str | PathLike[str] | Iterable[str | PathLike[str]],
        *,
        user: User = DEFAULT,
        project: str | None = None,
        since: datetime | str | None = None,
        date: datetime | str | None = None,
        again: bool = False,
        dry_run: bool = False,
        max_cost: float | None = None,
        batch: bool = False,
        wait: bool | None = None,
        confirm: Callable[["Summary"], bool] | None = None,
        on_progress: "Progress | None" = None,
    ) -> "Summary":
        """Import exports, transcripts, folders and zips. A bad file is reported in the summary, not raised.

        `user`, `project` and `date` are for conversations that have none. Those that ended before
        `since` are skipped. `again` reads known messages again and replaces what was made of them.

        With Claude, `max_cost` caps this run in US dollars, and `batch` extracts through Message Batches.
        If there is something to pay for, `confirm` is first given the dry run's summary with its
        `estimate`; unless it answers True, nothing is stored and that summary is returned.

        By default the work is done before returning if there is no broker, and batches are not waited
        for. `wait=True` waits for workers and batches too. `wait=False` only stores and sends batches.
        """
        from memline.backfill.steps import Backfill

        if max_cost is not None and not (isfinite(max_cost) and max_cost >= 0):
            raise InvalidInputError("the cap must be a number of US dollars, 0 or more")
        given = [paths] if isinstance(paths, str | PathLike) else paths
        return Backfill(
            runtime=self._runtime,
            paths=[Path(path) for path in given],
            user=self._user(user),
            project=self._project(project),
            since=None if since is None else parse_time(since),
            date=None if date is None else parse_stamp(date),
            again=again,
            batch=batch,
            max_cost=max_cost,
            on_progress=on_progress,
        ).run(dry_run=dry_run, confirm=confirm, wait=wait)

    def collect_batches(
        self, *, wait: bool | None = None, on_progress: "Progress | None" = None
    ) -> "Summary":
        """Take in the Message Batches that have ended and send those that wait. `wait` is as for `backfill`.

        The summary covers the backfills that had batches.
        """
        from memline.backfill.steps import collect_batches

        return collect_batches(self._runtime, wait=wait, on_progress=on_progress)
