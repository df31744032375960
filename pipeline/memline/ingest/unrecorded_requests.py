"""`Don't remember that I smoke` is off the record, and also takes back what is already remembered.

None of its own words may be stored. So the request is put in the words of each memory that it means.
"""

from collections.abc import Iterator
from datetime import UTC

from memline.domain.extraction import Candidate
from memline.domain.memory import MemoryType, Status
from memline.domain.passages import Passages
from memline.domain.work import Draft, MessageKey, Stage, Work
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.memories import loader, substring
from memline.store.queue import ledger
from memline.store.users import User
from memline.text.retractions import is_meant, key_words, requests_in


def queue(runtime: Runtime, user: User, transcript: Passages, conversation_id: str) -> None:
    with runtime.database.read() as connection:
        drafts = list(_drafts(connection, user, transcript, conversation_id))
    if not drafts:
        return
    with runtime.database.write(durable=True) as connection:
        ledger.add(
            connection,
            [Work(drafts=drafts)],
            user=user.id,
            now=runtime.clock(),
            stage=Stage.EMBED,
            conversation_id=conversation_id,
            project=transcript.conversation.project,
        )
    if runtime.broker:
        runtime.broker.wake([Stage.EMBED])


def _drafts(
    connection: Connection, user: User, transcript: Passages, conversation_id: str
) -> Iterator[Draft]:
    for position in sorted(transcript.clean.off_the_record):
        message = transcript.conversation.messages[position]
        said_at = transcript.time_of(position)
        requests = requests_in(message.content) if message.role == "user" else []
        for claim in (claim for request in requests for claim in request.claims):
            # A stem may end in an `i` that its word has as a `y`.
            words = [word.removesuffix("i") for word in key_words(claim)]
            ids = substring.containing(connection, user.id, words) if words else ()
            for record in loader.records(connection, user.id, ids).values():
                text, person = record.wording.content, record.wording.person
                stands = (
                    record.status not in (Status.RETRACTED, Status.REQUEST) and record.last_said_at <= said_at
                )
                if stands and message.name in (None, person) and is_meant(claim, text, speaker=message.name):
                    candidate = Candidate(
                        type=MemoryType.FACT,
                        content=text,
                        quote=text,
                        confidence=1,
                        position=position,
                        person=person,
                        user_wide=record.project != transcript.conversation.project,
                    )
                    key = MessageKey(fingerprint=user.digest("unrecorded", conversation_id, position))
                    yield Draft(
                        candidate=candidate, message=key, said_at=said_at.astimezone(UTC), retracts=True
                    )
