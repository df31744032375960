"""The detached process that publishes transcripts, then works through the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from memline.config.home import find_home
from memline.integrations.claude_code.state import State
from memline.telemetry import hook_log

if TYPE_CHECKING:
    from memline import Memline
    from memline.domain.events import Conversation

_NAME = "background"
_PATIENCE_SECONDS = 20


@dataclass(slots=True)
class _Wanted:
    user: str
    since: float | None = None
    """Set where no hook ran in the conversation: it is taken only if someone spoke after this time."""
    handovers: list[Path] = field(default_factory=list)


def main() -> None:
    state = State(find_home())
    try:
        collect(state)
    except Exception as error:  # noqa: BLE001 - logged for `memline status`; the spool keeps the work
        hook_log.record(state.home, _NAME, hook_log.describe(error))


def collect(state: State) -> None:
    with _turn(state, "publishing") as ours:
        if not ours:
            return
        from memline import Memline

        with Memline(home=state.home) as memline:
            publish_transcripts(memline, state)
    if memline.settings.broker_url:
        return
    with _turn(state, "draining") as ours:
        if ours:
            with Memline(home=state.home) as memline:
                memline.drain(patience=_PATIENCE_SECONDS)
                memline.maintain_due()


@contextmanager
def _turn(state: State, work: str) -> Iterator[bool]:
    """One process works and one waits. Any more can leave, since the waiting one has yet to look."""
    waiting, working = FileLock(state.path(f"{work}-next.lock")), FileLock(state.path(f"{work}.lock"))
    try:
        with waiting.acquire(blocking=False):
            working.acquire()
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        working.release()


def publish_transcripts(memline: "Memline", state: State) -> None:
    """Publish what was handed over and what was missed. One that fails is tried again the next time."""
    published = {name: version for name, version in state.published().items() if Path(name).exists()}
    for name, wanted in _wanted(state).items():
        try:
            # Taken before reading, so that lines appended meanwhile count as a change.
            version = _version(Path(name))
            if version and (wanted.handovers or version != published.get(name)):
                _publish(memline, state, Path(name), wanted)
                published[name] = version
            for handover in wanted.handovers:
                handover.unlink(missing_ok=True)
        except Exception as error:  # noqa: BLE001 - one transcript must not hold up the others
            hook_log.record(state.home, _NAME, hook_log.describe(error))
    state.save_published(published)


def _wanted(state: State) -> dict[str, _Wanted]:
    """Each source knows more than the one before it, and overrides it."""
    wanted: dict[str, _Wanted] = {}
    for watch in sorted(state.watches(), key=lambda watch: -watch.since):
        for file in Path(watch.folder).glob(watch.pattern):
            if file.is_file() and file.stat().st_mtime >= watch.since:
                wanted[str(file)] = _Wanted(watch.user, watch.since)
    for visit in state.visits():
        if visit.transcript:
            wanted[visit.transcript] = _Wanted(visit.user)
    for file, handover in state.spool():
        earlier = wanted.get(handover.transcript, _Wanted(""))
        wanted[handover.transcript] = _Wanted(handover.user, None, [*earlier.handovers, file])
    return wanted


def _version(transcript: Path) -> str | None:
    """None if there is no such file: a conversation that ends before its first prompt leaves none."""
    if not transcript.is_file():
        return None
    status = transcript.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _publish(memline: "Memline", state: State, transcript: Path, wanted: _Wanted) -> None:
    from memline.importers import Failed, Found, read_paths
    from memline.importers.json_stream import CUT_OFF
    from memline.ingest.message_times import on_this_machine

    # The importers would report an unreadable file as a bad one. This raises, so it is tried again.
    transcript.open("rb").close()
    failures = []
    for item in read_paths([transcript]):
        if isinstance(item, Found) and _spoken_since(item.conversation, wanted.since):
            conversation = on_this_machine(item.conversation, memline.settings.timezone)
            memline.publish(conversation.model_copy(update={"user": wanted.user or memline.settings.user}))
        elif isinstance(item, Failed) and item.reason != CUT_OFF:  # Claude Code is still writing that line.
            failures.append(item)
    if failures and wanted.since is None:
        hook_log.record(state.home, _NAME, f"{failures[0].where}: {failures[0].reason}")


def _spoken_since(conversation: "Conversation", since: float | None) -> bool:
    """Copying or restoring old transcripts changes their files' times, and must not import them."""
    return since is None or any(each.at and each.at.timestamp() >= since for each in conversation.messages)


if __name__ == "__main__":
    main()
