"""Putting conversations and statements in."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from memline.api.base import DEFAULT, Base, User, choice, several, within
from memline.domain.events import Conversation
from memline.domain.extraction import Candidate
from memline.domain.memory import Memory, MemoryType, Origin
from memline.domain.work import Draft, MessageKey, Priority, Stage, State, Work
from memline.errors import InvalidInputError, LimitError, MemlineError, UnavailableError
from memline.ingest import drain as draining
from memline.ingest.intake import Intake, Receipt
from memline.ingest.message_times import dated
from memline.store import users
from memline.store.memories import lists, loader
from memline.store.queue import ledger, progress
from memline.store.queue.progress import Selection
from memline.text import injected
from memline.text.clock import parse_time
from memline.text.redaction import redact
from memline.text.words import normalise_tags, storable

if TYPE_CHECKING:
    from memline.backfill.run import Run

MAX_STATEMENT_CHARACTERS = 2000
MAX_STATEMENT_TAGS = 16
_REMEMBER_PATIENCE_SECONDS = 5


class Publishing(Base):
    def publish(self, event: Conversation | Mapping[str, Any]) -> Receipt:
        """Store a conversation's new messages for the pipeline, and return once they are safe on disk.

        It loads no model. Without a broker, `drain` does the work.
        """
        return Intake(self._runtime, dated(self._runtime, Conversation.parse(event))).commit()

    def drain(self, *, patience: float = 0) -> None:
        """Return once the ledger has nothing left to do now.

        With a broker this waits for the workers, and raises `UnavailableError` after 30 seconds without any.
        An event that must wait for a retry or an outage stays pending, unless the wait is within
        `patience` seconds.
        """
        draining.drain(self._runtime, patience=patience)

    def remember(
        self,
        text: str,
        *,
        user: User = DEFAULT,
        project: str | None = None,
        type: str = "fact",
        tags: Iterable[str] = (),
        confidence: float = 1.0,
        at: datetime | str | None = None,
        by_model: bool = False,
    ) -> Memory:
        """Store a statement as typed, through dedupe and conflicts, and return the memory it ended in.

        With `by_model`, it can add a memory but never reinforces or revives one.
        """
        runtime, user, project = self._runtime, self._user(user), self._project(project)
        within("confidence", confidence, 0, 1)
        text = statement(text)
        candidate = Candidate(
            type=choice(MemoryType, type),
            content=text,
            quote=text,
            confidence=confidence,
            position=0,
            tags=tuple(given_tags(tags)),
        )
        now = runtime.clock()
        given = now if at is None else parse_time(at)
        said_at = min(given, now)
        with runtime.database.write(durable=True) as connection:
            fingerprint = users.lock(connection, user).digest("remember", project, given.isoformat(), text)
            draft = Draft(candidate=candidate, message=MessageKey(fingerprint=fingerprint), said_at=said_at)
            [event_id] = ledger.add(
                connection,
                [Work(drafts=[draft])],
                user=user,
                now=runtime.clock(),
                stage=Stage.EMBED,
                origin=Origin.MODEL if by_model else Origin.REMEMBER,
                project=project,
            )
        return self._finish_remembering(Selection(user=user, event_id=event_id))

    def _run(self, priority: Priority, *, user: str | None, project: str | None) -> "Run":
        from memline.backfill.run import Run

        return Run(self._runtime, priority, user=self._user(user), project=self._project(project))

    def _finish_remembering(self, selection: Selection) -> Memory:
        draining.drain(self._runtime, selection, patience=_REMEMBER_PATIENCE_SECONDS, here=True)
        with self._runtime.database.read() as connection:
            event = next(iter(progress.states(connection, selection)), None)
            if event and event.memory_id:
                memory_id = lists.resolve(connection, event.user, event.memory_id)
                return self._as_memory(loader.records(connection, event.user, [memory_id])[memory_id])
        if event is None or event.state is State.DONE:
            raise InvalidInputError("the user has had this forgotten, so it was not stored")
        if event.state is State.PENDING:
            raise UnavailableError(
                f"it is kept as event {event.id} and will be finished later: {event.error}"
            )
        raise MemlineError(f"event {event.id} failed: {event.error}; `memline retry` tries it again")


def statement(text: str) -> str:
    """A memory's text as a person or model gave it, made safe to store."""
    if len(text) > MAX_STATEMENT_CHARACTERS:
        raise LimitError(
            f"a memory is limited to {MAX_STATEMENT_CHARACTERS:,} characters; publish longer text"
        )
    if not (text := redact(injected.strip(storable(text)))):
        raise InvalidInputError("there is nothing to remember in an empty text")
    return text


def given_tags(tags: Iterable[str]) -> list[str]:
    if len(tags := several(tags)) > MAX_STATEMENT_TAGS:
        raise LimitError(f"a memory is limited to {MAX_STATEMENT_TAGS} tags")
    return normalise_tags(map(redact, tags))
