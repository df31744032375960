"""Publishing a chat's exchanges behind its back, so that the next message never waits for them."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from memline.domain.events import Conversation
from memline.domain.work import State
from memline.errors import MemlineError
from memline.ingest import drain
from memline.ingest.intake import Intake
from memline.ingest.message_times import dated
from memline.runtime.parts import Runtime
from memline.store.queue import progress
from memline.store.queue.progress import Selection
from memline.telemetry.logs import log

_RETRY_SECONDS = 2


class Outbox:
    """Storing and processing have a thread each, so a slow extraction keeps no exchange off disk."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # A process waits for this thread when it exits, and not for the other: the ledger keeps its work.
        self._storing = ThreadPoolExecutor(1, "memline-chat")
        self._latest: tuple[Conversation, Future[None]] | None = None
        self._event_ids: list[int] = []
        self._chores: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def publish(self, conversation: Conversation) -> None:
        """Each event holds the whole chat, so a later one makes up for one that could not be stored."""
        self._latest = conversation, self._storing.submit(self._store, conversation)

    def later(self, chore: Callable[[], object]) -> None:
        self._chores.put(chore)

    def close(self, *, wait: bool) -> None:
        self._storing.shutdown()
        try:
            if self._latest and self._latest[1].exception():
                self._store(self._latest[0])
                self._latest = None
        finally:
            self._chores.put(None)
        if wait:
            self._worker.join()

    def unfinished(self) -> list[progress.EventState]:
        with self._runtime.database.read() as connection:
            states = [progress.states(connection, Selection(event_id=each)) for each in self._event_ids]
        return [state for found in states for state in found if state.state is not State.DONE]

    def _store(self, conversation: Conversation) -> None:
        event_id = Intake(self._runtime, dated(self._runtime, conversation)).commit().event_id
        if event_id is not None and event_id not in self._event_ids:
            self._event_ids.append(event_id)
        if self._runtime.broker is None:
            self.later(self._drain)

    def _drain(self) -> None:
        """Only this chat's events, so that closing never waits for someone's backfill."""
        for event in self.unfinished():
            drain.drain(self._runtime, Selection(event_id=event.id), patience=_RETRY_SECONDS)

    def _work(self) -> None:
        while chore := self._chores.get():
            try:
                chore()
            except Exception as error:  # noqa: BLE001 - the chat goes on, and the ledger keeps the work
                reason = str(error) if isinstance(error, MemlineError) else type(error).__name__
                log.warning("a chat's background work failed", reason=reason)
