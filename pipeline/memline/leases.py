"""Keeping this process's leases alive, and ending those of processes that are gone."""

import os
import secrets
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from memline.errors import StoreError
from memline.runtime import Runtime
from memline.store import ledger
from memline.work import Job


class Leases:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.holder = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._held: dict[tuple[int, str], Job] = {}
        self._closed = threading.Event()
        self._heartbeat = threading.Thread(target=self._renew, name="memline-leases", daemon=True)
        self._heartbeat.start()

    def deadline(self) -> datetime:
        return self._runtime.clock() + timedelta(seconds=self._runtime.settings.lease_seconds)

    @contextmanager
    def kept(self, jobs: Sequence[Job]) -> Iterator[None]:
        """A slow stage keeps its events. Only a dead or frozen process loses them."""
        held = {(job.id, job.lease): job for job in jobs}
        self._held.update(held)
        try:
            yield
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

    def _renew(self) -> None:
        while not self._closed.wait(self._runtime.settings.lease_seconds / 3):
            if jobs := list(self._held.copy().values()):
                with suppress(StoreError), self._runtime.database.write() as connection:
                    ledger.renew(connection, jobs, self.deadline())
