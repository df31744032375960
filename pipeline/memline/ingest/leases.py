"""Keeping this process's leases alive, and ending those of processes that are gone."""

import copy
import os
import secrets
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from memline.domain.work import WorkItem
from memline.errors import StoreError
from memline.runtime.parts import Runtime
from memline.store.queue import ledger

# An error that follows one row from try to try is that row's fault after all, and must end in a failure.
_MOST_EXCUSES = 20


class Leases:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.holder = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._held: dict[tuple[int, str], WorkItem] = {}
        self._kept_out: dict[tuple[int, str], WorkItem] = {}
        """Jobs for which the store could not be reached. That is no fault of theirs."""
        self._excuses: Counter[int] = Counter()
        self._closed = threading.Event()
        self._heartbeat = threading.Thread(target=self._keep_beating, name="memline-leases", daemon=True)
        self._heartbeat.start()

    def deadline(self) -> datetime:
        return self._runtime.clock() + timedelta(seconds=self._runtime.settings.lease_seconds)

    @contextmanager
    def kept(self, jobs: Sequence[WorkItem]) -> Iterator[None]:
        """A slow stage keeps its events. Only a dead or frozen process loses them."""
        # Copied, because a stage moves its jobs on in place.
        held = {(job.id, job.lease): copy.copy(job) for job in jobs}
        self._held.update(held)
        try:
            yield
        except StoreError:
            self._excuses.update(job.id for job in jobs)
            self._kept_out.update(
                {k: job for k, job in held.items() if self._excuses[job.id] <= _MOST_EXCUSES}
            )
            raise
        finally:
            for key in held:
                del self._held[key]

    def give_back(self) -> None:
        """After an interrupt, so that the next run need not wait for the leases to end."""
        with self._runtime.database.write() as connection:
            ledger.end_leases(connection, self.holder, self._runtime.clock(), refund=True)

    def take_from_the_dead(self) -> None:
        """End the leases of this machine's killed processes. A wrong guess only repeats some work."""
        with self._runtime.database.read() as connection:
            holders = ledger.holders(connection)
        for holder in holders:
            import psutil

            host, pid, _ = holder.rsplit(":", 2)
            if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
                with self._runtime.database.write() as connection:
                    ledger.end_leases(connection, holder, self._runtime.clock(), refund=False)

    def close(self) -> None:
        self._closed.set()
        self._heartbeat.join()

    def beat(self) -> None:
        """Renew this process's leases, and give back the attempts that the store's trouble has cost."""
        held, asked = self._held.copy(), time.monotonic()
        if not (held or self._kept_out):
            return
        try:
            with self._runtime.database.write() as connection:
                if time.monotonic() - asked >= self._interval:
                    self._kept_out.update(held)
                if held:
                    ledger.renew(connection, held.values(), self.deadline())
                kept_out, now = self._kept_out.copy(), self._runtime.clock()
                for key, job in kept_out.items():
                    if key in self._held or not ledger.postpone(connection, job, now, None, refund=True):
                        ledger.excuse(connection, job)
        except StoreError:
            self._kept_out.update(held)
            return
        for key in kept_out:
            self._kept_out.pop(key, None)

    @property
    def _interval(self) -> float:
        return self._runtime.settings.lease_seconds / 3

    def _keep_beating(self) -> None:
        while not self._closed.wait(self._interval):
            self.beat()
