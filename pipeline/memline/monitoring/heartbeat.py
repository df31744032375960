"""Telling the store that this worker or beat is running."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta

from memline.ingest import retry
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.database import Database
from memline.store.operations import heartbeats
from memline.telemetry.logs import log

_MISSED_BEATS = 4
_STOP_SECONDS = 3


class Heartbeat:
    """The main loop pulses and a thread writes, so a stuck loop goes silent and none waits for SQL."""

    def __init__(self, runtime: Runtime, role: str) -> None:
        self._runtime = runtime
        self._role = role
        self._id = f"{role}:{socket.gethostname()}:{os.getpid()}"
        self._queues: list[str] = []
        self._pulsed = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="memline-heartbeat", daemon=True)
        self._connected = threading.Lock()

    def pulse(self, queues: list[str] | None = None) -> None:
        self._queues = queues or []
        self._pulsed.set()
        if self._thread.ident is None:
            if hasattr(os, "register_at_fork"):
                # A pool forks to replace a process, and an open SQLite connection must not be inherited.
                lock = self._connected
                os.register_at_fork(
                    before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
                )
            self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._pulsed.set()
        if self._thread.is_alive():
            self._thread.join(_STOP_SECONDS)

    def _keep_writing(self) -> None:
        while self._pulsed.wait() and not self._stopped.is_set():
            self._pulsed.clear()
            self._write(self._put)
            if self._stopped.wait(self._runtime.settings.monitor_seconds):
                break
        self._write(lambda connection: heartbeats.remove(connection, self._id))

    def _put(self, connection: Connection) -> None:
        runtime = self._runtime
        process = heartbeats.Process(
            id=self._id,
            role=self._role,
            host=socket.gethostname(),
            queues=self._queues,
            backend=runtime.backend_name,
            expires_at=runtime.clock() + timedelta(seconds=_MISSED_BEATS * runtime.settings.monitor_seconds),
        )
        heartbeats.put(connection, process)

    def _write(self, change: Callable[[Connection], None]) -> None:
        try:
            with (
                self._connected,
                closing(Database.of(self._runtime.settings, create=False)) as database,
                database.write() as connection,
            ):
                change(connection)
        except Exception as error:  # noqa: BLE001 - the next heartbeat must still be tried
            log.warning("the heartbeat could not be stored", reason=retry.describe(error))
