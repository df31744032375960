"""Answering the start of a conversation or a prompt, and noting what the conversation was given."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memline.context.deadline import Deadline
from memline.errors import MemlineError, UnavailableError
from memline.integrations.hooks.call import PROMPT, START, Answer, Call
from memline.integrations.hooks.injection import Asker, Injection, fits
from memline.integrations.hooks.state import ONE_PROJECT, HookState, Visit
from memline.telemetry import hook_log

if TYPE_CHECKING:
    from memline import Memline

_MEANING_SHARE = 1 / 2
_NOTICE_SHARE = 1 / 4


class Responder:
    """`store` is called within the hook's time, and only if it is needed."""

    def __init__(self, state: HookState, store: "Callable[[], Memline]") -> None:
        self._state = state
        self._store = store
        self.by_meaning = False
        """Set once the models are loaded. Until then, keywords answer."""

    def respond(self, call: Call) -> Answer:
        visit = self._visit(call)
        self._save(call, visit)
        if not call.wants_memories:
            return Answer()
        if call.event == START and not visit.awaits_overview:
            return Answer(notice=self._notice(call, call.seconds))
        try:
            injection = Deadline(call.seconds).run(lambda: self._all_that_is_due(call, visit))
        except TimeoutError:
            raise UnavailableError(
                f"no memories were injected: the store did not answer in {call.seconds:g} s "
                "(MEMLINE_HOOK_SECONDS)"
            ) from None
        if injection.text or visit.awaits_overview:
            self._save(call, visit._replace(shown=[*visit.shown, *injection.ids], awaits_overview=False))
        return Answer(injection.text, self._notice(call, call.seconds * _NOTICE_SHARE))

    def _visit(self, call: Call) -> Visit:
        # After a compaction or a clear, what was injected has left the model's view.
        afresh = call.event == START and call.source != "resume"
        forked = call.source == "fork"
        new = Visit(None, call.user, [], forked=forked, awaits_overview=call.event == START and not forked)
        visit = new if afresh else self._state.visit(call.session_id) or new
        return visit._replace(
            transcript=call.transcript or None, user=call.user, keep_history=call.keep_history
        )

    def _all_that_is_due(self, call: Call, visit: Visit) -> Injection:
        if call.event == START or not visit.awaits_overview:
            return self._injection(call, visit)
        overview = self._injection(call._replace(event=START), visit)
        more = self._injection(call, visit._replace(shown=[*visit.shown, *overview.ids]))
        both = Injection(f"{overview.text}\n{more.text}".strip(), overview.ids + more.ids)
        return both if fits(both.text) else overview

    def _injection(self, call: Call, visit: Visit) -> Injection:
        asker = Asker(self._store(), call, visit)
        if self.by_meaning and call.event == PROMPT:
            try:
                return Deadline(call.seconds * _MEANING_SHARE).run(lambda: asker.ask(keywords_only=False))
            except (TimeoutError, UnavailableError):
                hook_log.record(self._state.home, call.event, "keywords stood in for a search by meaning")
        return asker.ask(keywords_only=True)

    def _notice(self, call: Call, seconds: float) -> str:
        """Read from the store, since a server or a worker may have met the trouble, or got past it."""
        if call.event != START or call.source == "compact":
            return ""
        try:
            reasons = "; ".join(Deadline(seconds).run(lambda: self._store().pauses()))
        except TimeoutError:
            return ""
        except MemlineError as error:
            hook_log.record(self._state.home, call.event, str(error))
            return ""
        return (
            reasons and f"memline has paused remembering: {reasons}. Your conversations are kept until then."
        )

    def _save(self, call: Call, visit: Visit) -> None:
        if call.session_id:
            self._state.save_visit(call.session_id, visit)
        # Codex has a folder for each day, and not for each project.
        if call.transcript and not call.is_codex:
            self._state.watch(Path(call.transcript).parent, ONE_PROJECT, visit.user)


def respond_alone(home: Path, call: Call) -> Answer:
    """In the hook's own process, which has no time for a model."""

    @cache
    def store() -> "Memline":
        # NumPy would start a thread for each core as it is imported, to do almost nothing with them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from memline import Memline

        return Memline(home=home)

    return Responder(HookState(home), store).respond(call)
