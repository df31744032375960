"""Giving up on work that takes too long, while allowing for what a process does only once."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.05
# Work that was given up on cannot be stopped. This bounds the threads that a frozen store can hold.
_MAX_ABANDONED = 32
_abandoned: set[object] = set()


class Deadline:
    def __init__(self, seconds: float, *, start_up_seconds: float = 0) -> None:
        self._end = time.monotonic() + seconds
        self._start_up_seconds = start_up_seconds

    @contextmanager
    def starting_up(self) -> Iterator[None]:
        """Stop the clock for imports or a model's loading, up to `start_up_seconds`."""
        end, began = self._end, time.monotonic()
        self._end += self._start_up_seconds
        try:
            yield
        finally:
            self._end = end + time.monotonic() - began

    def run(self, work: Callable[[], T]) -> T:
        """What `work` returns or raises, or TimeoutError. Late work runs on, so it still warms caches."""
        if len(_abandoned) >= _MAX_ABANDONED:
            raise TimeoutError
        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                outcome.set_exception(error)

        # Not an executor, whose threads a process waits for when it exits.
        threading.Thread(target=attempt, name="memline-context", daemon=True).start()
        while not outcome.done():
            if (left := self._end - time.monotonic()) <= 0:
                _abandoned.add(outcome)
                outcome.add_done_callback(_abandoned.discard)
                raise TimeoutError
            wait([outcome], min(left, _POLL_SECONDS))
        return outcome.result()
