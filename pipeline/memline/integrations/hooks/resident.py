"""The resident process, one for each home. It keeps the models loaded, answers the hooks, takes
conversations in as they go and works through the ledger, until it has been idle for a while.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from memline.config.home import find_home
from memline.errors import UnavailableError
from memline.integrations.environment import seal
from memline.integrations.hooks import line
from memline.integrations.hooks.call import PROMPT, START, Answer, Call
from memline.integrations.hooks.injection import Asker
from memline.integrations.hooks.launcher import LOCK
from memline.integrations.hooks.responder import Responder
from memline.integrations.hooks.state import HookState, Visit
from memline.integrations.hooks.switchboard import answering
from memline.integrations.hooks.watched_files import WatchedFiles
from memline.telemetry import hook_log

if TYPE_CHECKING:
    from memline import Memline

LOOK_SECONDS = 1
_TURN_SECONDS = 0.1
_PATIENCE_SECONDS = 20
# By default, a prompt would wait 5 ms for the background work after each query that it makes.
_SWITCH_SECONDS = 0.0002
_ALLOCATIONS_PER_COLLECTION = 100_000
_REHEARSAL = "Why did we change the database schema for the release?"


def main() -> None:
    home = find_home()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    reside(home, sealing=True)
    # A thread that is still inside a model would abort an ordinary exit.
    os._exit(0)


def reside(home: Path, *, sealing: bool = False) -> None:
    """Return at once if another has the home. After a failure, the spool and the ledger keep the work."""
    state = HookState(home)
    try:
        with _turn(state) as ours:
            if ours:
                watched = WatchedFiles(home)
                if sealing:  # Again, as the owner may have chosen anew while this process waited.
                    seal(home)
                from memline import Memline

                with Memline(home=home) as memline:
                    Resident(memline, state, watched).run()
    except Exception as error:  # noqa: BLE001 - logged for `memline status`
        hook_log.record(home, hook_log.BACKGROUND, hook_log.describe(error))


@contextmanager
def _turn(state: HookState) -> Iterator[bool]:
    """One process works, and one may wait while that one is starting or leaving. Any more can go."""
    waiting, working = FileLock(state.path(f"next-{LOCK}")), FileLock(state.path(LOCK))
    with suppress(Timeout), waiting.acquire(blocking=False):
        while not working.is_locked:
            try:
                working.acquire(timeout=_TURN_SECONDS)
            except Timeout:
                if _is_taken_over(state.home):
                    break
    try:
        if working.is_locked:
            Path(line.address_file(state.home)).unlink(missing_ok=True)
        yield working.is_locked
    finally:
        working.release()


def _is_taken_over(home: Path) -> bool:
    """The one that answers is told to look for whatever this one was started for."""
    try:
        return line.ask(home, Call(START, wants_memories=False)) is not None
    except UnavailableError:
        return True


class Resident:
    def __init__(self, memline: "Memline", state: HookState, watched: WatchedFiles) -> None:
        from memline.integrations.hooks.collector import Collector

        self._memline = memline
        self._state = state
        self._watched = watched
        self._collector = Collector(memline, state)
        self._responder = Responder(state, lambda: memline)
        self._stay_seconds = memline.settings.resident_minutes * 60
        self._lock = threading.Lock()
        self._woken = threading.Event()
        self._active_at = time.monotonic()
        self._finished_as_of = 0.0
        self._behind = True
        self._leaving = False

    def run(self) -> None:
        store = self._memline.admin.store
        if self._memline.admin.is_sqlite:
            self._watched.include(Path(store))
        with answering(self._state.home, self._answer):
            self._watched.include(Path(line.address_file(self._state.home)))
            if self._stay_seconds:
                self._memline.admin.background.start()
                self._in_thread(self._warm)
            finishing: threading.Thread | None = None
            while self._stays():
                self._collect()
                if self._is_idle() and not (finishing and finishing.is_alive()):
                    finishing = self._finish()
                self._woken.wait(LOOK_SECONDS)
                self._woken.clear()

    def _answer(self, installation: str | None, call: Call | None) -> Answer | None:
        """None has the hook answer by itself, and start another process."""
        with self._lock:
            self._leaving |= installation != line.INSTALLATION or self._watched.has_changed()
            if self._leaving:
                self._woken.set()
                return None
            if call is None:
                return None
            self._active_at = time.monotonic()
            # A new conversation is to know the others. A script that runs in a loop must not hurry them.
            self._behind |= call.event == START and call.source != "compact" and not call.scripted
        try:
            return Answer() if call.hands_over else self._responder.respond(call)
        except Exception as error:  # noqa: BLE001 - logged for `memline status`
            hook_log.record(self._state.home, call.event, hook_log.describe(error))
            return Answer()
        finally:
            if call.event != PROMPT:
                self._collector.hurry(call.transcript)
                self._woken.set()

    def _stays(self) -> bool:
        changed = self._watched.has_changed()
        with self._lock:
            self._leaving |= changed or self._finished_as_of > self._active_at
            return not self._leaving

    def _is_idle(self) -> bool:
        return time.monotonic() >= self._active_at + self._stay_seconds

    def _collect(self) -> None:
        with self._lock:
            behind, self._behind = self._behind, False
        if behind:
            self._collector.catch_up()
        elif self._stay_seconds and self._collector.follow():
            self._active_at = time.monotonic()

    def _finish(self) -> threading.Thread:
        """The work that must not be left undone. Hooks are answered meanwhile, and any call keeps it here."""
        began = time.monotonic()
        self._collector.catch_up()

        def finish() -> None:
            try:
                if not self._memline.settings.broker_url:
                    self._memline.drain(patience=_PATIENCE_SECONDS)
                    self._memline.maintain_due()
            finally:
                self._finished_as_of = began

        return self._in_thread(finish)

    def _warm(self) -> None:
        for _ in self._memline.admin.prepare():
            pass
        users = {visit.user for visit in self._state.recent_visits(self._stay_seconds)}
        for user in users or {self._memline.settings.user}:
            call = Call(PROMPT, cwd=str(self._state.home), prompt=_REHEARSAL, user=user)
            Asker(self._memline, call, Visit(None, user, [])).ask(keywords_only=False, touch=False)
        self._responder.by_meaning = True

    def _in_thread(self, work: Callable[[], None]) -> threading.Thread:
        def attempt() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 - logged for `memline status`
                if not self._leaving:
                    hook_log.record(self._state.home, hook_log.BACKGROUND, hook_log.describe(error))
            finally:
                self._woken.set()

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        return thread


if __name__ == "__main__":
    main()
