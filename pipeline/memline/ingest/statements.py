"""Taking one given statement through the pipeline, from `embed` on, in the caller's process."""

from datetime import datetime

from memline.domain.extraction import Candidate
from memline.domain.memory import Memory, Origin
from memline.domain.work import Draft, MessageKey, Stage, State, Work
from memline.errors import InvalidInputError, MemlineError, UnavailableError
from memline.ingest.drain import drain
from memline.recall import lookup
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.queue import ledger, progress
from memline.store.queue.progress import Selection

_PATIENCE_SECONDS = 5


def remember(
    runtime: Runtime, user: str, project: str | None, candidate: Candidate, at: datetime, origin: Origin
) -> Memory:
    now = runtime.clock()
    with runtime.database.write(durable=True) as connection:
        digest = users.lock(connection, user).digest("remember", project, at.isoformat(), candidate.content)
        draft = Draft(candidate=candidate, message=MessageKey(fingerprint=digest), said_at=min(at, now))
        [event_id] = ledger.add(
            connection,
            [Work(drafts=[draft])],
            user=user,
            now=now,
            stage=Stage.EMBED,
            origin=origin,
            project=project,
        )
    selection = Selection(user=user, event_id=event_id)
    drain(runtime, selection, patience=_PATIENCE_SECONDS, here=True)
    with runtime.database.read() as connection:
        event = next(iter(progress.states(connection, selection)), None)
    if event and event.memory_id:
        return lookup.get(runtime, user, event.memory_id)
    if event is None or event.state is State.DONE:
        raise InvalidInputError("the user has had this forgotten, so it was not stored")
    if event.state is State.PENDING:
        raise UnavailableError(f"it is kept as event {event.id} and will be finished later: {event.error}")
    raise MemlineError(f"event {event.id} failed: {event.error}; `memline retry` tries it again")
