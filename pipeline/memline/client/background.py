"""Threads that make a process its own worker and scheduler. With a broker, they only load the model."""

import atexit
import threading
from collections.abc import Callable

from memline.errors import MemlineError
from memline.ingest import drain
from memline.runtime.parts import Runtime

# Other processes publish, and retries fall due, without telling this one.
LOOK_SECONDS = 1
_MAINTAIN_SECONDS = 60
_STOP_SECONDS = 5


class BackgroundWorker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._starting = threading.Lock()
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        """It does nothing if they are running."""
        from memline.ingest.runner import Runner  # It brings NumPy, which publishing can spare.

        with self._starting:
            if self._threads:
                return
            self._runtime.once(Runner)  # A wrong setting stops the start.
            self._stopping.clear()
            jobs = (
                [self._warm] if self._runtime.broker else [self._warm, self._keep_draining, self._keep_tidy]
            )
            self._threads = [threading.Thread(target=job, name="memline", daemon=True) for job in jobs]
            for thread in self._threads:
                thread.start()
            # A thread that is inside a model when Python exits aborts the process.
            atexit.register(self.stop)

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Work that is cut short stays in the ledger."""
        with self._starting:
            self._stopping.set()
            self._woken.set()
            while self._threads:
                self._threads.pop().join(_STOP_SECONDS)
            atexit.unregister(self.stop)

    def _warm(self) -> None:
        _attempt("warm", lambda: self._runtime.embedder.embed(["ready"]))

    def _keep_draining(self) -> None:
        while not self._stopping.is_set():
            if _attempt("drain", lambda: drain.drain(self._runtime, on_tick=self._heed_stop)):
                self._woken.wait(LOOK_SECONDS)
            else:
                self._woken.wait(self._runtime.settings.sweep_seconds)
            self._woken.clear()

    def _keep_tidy(self) -> None:
        from memline.lifecycle import rounds

        while not self._stopping.is_set():
            _attempt("maintain", lambda: rounds.run_due(self._runtime, paid=False))
            self._stopping.wait(_MAINTAIN_SECONDS)

    def _heed_stop(self) -> None:
        if self._stopping.is_set():
            # A drain answers this by giving its leases back.
            raise KeyboardInterrupt


def _attempt(job: str, work: Callable[[], object]) -> bool:
    try:
        work()
    except KeyboardInterrupt:
        pass
    except Exception as error:  # noqa: BLE001 - the thread must outlive any fault, and the ledger keeps the work
        reason = str(error) if isinstance(error, MemlineError) else type(error).__name__
        from memline.telemetry.logs import log

        log.error("background work failed", job=job, reason=reason)
        return False
    return True
