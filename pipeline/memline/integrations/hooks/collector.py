"""Publishing transcripts: those that are growing, those that were handed over, and those that were missed."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from memline import Conversation, Memline
from memline.importers.files import read_paths
from memline.importers.json_stream import CUT_OFF
from memline.importers.results import Failed, Found
from memline.ingest.message_times import on_this_machine
from memline.integrations.hooks.state import HookState
from memline.telemetry import hook_log

_FOLLOWED_SECONDS = 12 * 3600
# A growing transcript is read whole each time, so it rests for this many times as long as that took.
REST_FACTOR = 30
_REST_AFTER_FAILURE_SECONDS = 60


@dataclass(slots=True)
class _Wanted:
    user: str
    keep_history: bool = True
    since: float | None = None
    """Set where no hook ran in the conversation: it is taken only if someone spoke after this time."""
    handovers: list[Path] = field(default_factory=list)


class Collector:
    """A transcript that fails is tried again later, and holds up no other."""

    def __init__(self, memline: Memline, state: HookState) -> None:
        self._memline = memline
        self._state = state
        self._published = {
            name: version for name, version in state.published().items() if Path(name).exists()
        }
        self._rests: dict[str, float] = {}
        self._held: set[str] = set()

    def follow(self) -> bool:
        """Take in what was handed over, and what open conversations have added. True if there was any."""
        wanted = {
            visit.transcript: _Wanted(visit.user, visit.keep_history)
            for visit in self._state.recent_visits(_FOLLOWED_SECONDS)
            if visit.transcript
        }
        rested = {
            name: each
            for name, each in self._with_handovers(wanted).items()
            if self._rests.get(name, 0) <= time.monotonic()
        }
        return self._take(rested, going_on=True)

    def catch_up(self) -> None:
        """Take in everything, and let go of what is held. Each source overrides those that know less."""
        wanted: dict[str, _Wanted] = {}
        for watch in sorted(self._state.watches(), key=lambda watch: -watch.since):
            for file in Path(watch.folder).glob(watch.pattern):
                if file.is_file() and file.stat().st_mtime >= watch.since:
                    wanted[str(file)] = _Wanted(watch.user, since=watch.since)
        for visit in self._state.visits():
            if visit.transcript:
                wanted[visit.transcript] = _Wanted(visit.user, visit.keep_history)
        self._take(self._with_handovers(wanted), going_on=False)

    def hurry(self, transcript: str) -> None:
        self._rests.pop(transcript, None)

    def _with_handovers(self, wanted: dict[str, _Wanted]) -> dict[str, _Wanted]:
        for file, handover in self._state.spool():
            earlier = wanted.get(handover.transcript, _Wanted("")).handovers
            wanted[handover.transcript] = _Wanted(
                handover.user, handover.keep_history, None, [*earlier, file]
            )
        return wanted

    def _take(self, wanted: dict[str, _Wanted], *, going_on: bool) -> bool:
        before = dict(self._published)
        for name, each in wanted.items():
            try:
                self._take_one(name, each, hold=going_on and not each.handovers)
            except Exception as error:  # noqa: BLE001 - logged for `memline status`
                self._rests[name] = time.monotonic() + _REST_AFTER_FAILURE_SECONDS
                hook_log.record(self._state.home, hook_log.BACKGROUND, hook_log.describe(error))
        if changed := self._published != before:
            self._state.save_published(self._published)
        return changed

    def _take_one(self, name: str, wanted: _Wanted, *, hold: bool) -> None:
        # Taken before reading, so that lines appended meanwhile count as a change.
        version, began = _version(Path(name)), time.thread_time()
        is_released = name in self._held and not hold
        if version and (wanted.handovers or is_released or version != self._published.get(name)):
            self._publish(Path(name), wanted, hold)
            self._published[name] = version
            self._rests[name] = time.monotonic() + REST_FACTOR * (time.thread_time() - began)
            (self._held.add if hold else self._held.discard)(name)
        for handover in wanted.handovers:
            handover.unlink(missing_ok=True)

    def _publish(self, transcript: Path, wanted: _Wanted, hold: bool) -> None:
        # The importers would report an unreadable file as a bad one. This raises, so it is tried again.
        transcript.open("rb").close()
        settings, failures = self._memline.settings, []
        with (
            nullcontext(self._memline)
            if wanted.keep_history
            else Memline(home=settings.home, keep_history=False)
        ) as memline:
            for item in read_paths([transcript]):
                if isinstance(item, Found) and _spoken_since(item.conversation, wanted.since):
                    conversation = on_this_machine(item.conversation, settings.timezone)
                    owned = conversation.model_copy(update={"user": wanted.user or settings.user})
                    memline.publish(owned, going_on=hold)
                elif isinstance(item, Failed) and item.reason != CUT_OFF:  # That line is still being written.
                    failures.append(item)
        if failures and wanted.since is None and not hold:
            hook_log.record(
                self._state.home, hook_log.BACKGROUND, f"{failures[0].where}: {failures[0].reason}"
            )


def _version(transcript: Path) -> str | None:
    """None if there is no such file: a conversation that ends before its first prompt leaves none."""
    if not transcript.is_file():
        return None
    status = transcript.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _spoken_since(conversation: Conversation, since: float | None) -> bool:
    """Copying or restoring old transcripts changes their files' times, and must not import them."""
    return since is None or any(each.at and each.at.timestamp() >= since for each in conversation.messages)
