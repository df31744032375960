"""`Don't remember that I smoke` is off the record, and also takes back what is already remembered.

None of its own words may be stored. So the request is put in the words of each memory that it means,
and of each such statement that is still on the ledger.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from memline.domain.extraction import Candidate
from memline.domain.memory import MAX_MEMORY_WORDS, MemoryType, Status
from memline.domain.passages import Passages
from memline.domain.records import Record
from memline.domain.work import Draft, MessageKey, Stage, Work
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.erasure import owned_rows
from memline.store.memories import loader, wordings
from memline.store.queue import ledger
from memline.store.users import User
from memline.text.retractions import is_meant, is_personal, key_words, requests_in
from memline.text.words import SENTENCE, word_count

_BETWEEN_CLAIMS = re.compile(r"(?:[,;]|,? (?:and|but|so)) (?=(?:I|my|we|our)\b)|[，；](?=我)")


def queue(runtime: Runtime, user: User, transcript: Passages, conversation_id: str) -> None:
    """Call it once the conversation is on the ledger, since the statement may be an earlier part of it."""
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


class _Statement(NamedTuple):
    text: str
    person: str | None
    said_at: datetime
    user_wide: bool


def _drafts(
    connection: Connection, user: User, transcript: Passages, conversation_id: str
) -> Iterator[Draft]:
    project = transcript.conversation.project
    unfinished = cache(lambda: list(owned_rows.unfinished_work(connection, user.id)))
    for position in sorted(transcript.clean.off_the_record):
        message = transcript.conversation.messages[position]
        said_at = transcript.time_of(position)
        requests = requests_in(message.content) if message.role == "user" else []
        for claim in (claim for request in requests for claim in request.claims):
            # The ledger is read first, so that a statement which a worker stores meanwhile is not missed.
            queued = {d.candidate.content for work in unfinished() for d in work.drafts if d.retracts}
            coming = [each for work in unfinished() for each in _on_its_way(work)]
            records = _with_words_of(connection, user, claim)
            queued |= {r.wording.content for r in records if r.is_request and r.last_said_at >= said_at}
            for text, person, at, user_wide in [*_remembered(records, project), *coming]:
                stands = text not in queued and at <= said_at and message.name in (None, person)
                if stands and is_meant(claim, text, speaker=message.name):
                    queued.add(text)
                    candidate = Candidate(
                        type=MemoryType.FACT,
                        content=text,
                        quote=text,
                        confidence=1,
                        position=position,
                        person=person,
                        user_wide=user_wide,
                    )
                    key = MessageKey(fingerprint=user.digest("unrecorded", conversation_id, position))
                    yield Draft(
                        candidate=candidate, message=key, said_at=said_at.astimezone(UTC), retracts=True
                    )


def _with_words_of(connection: Connection, user: User, claim: str) -> list[Record]:
    # A stem may end in an `i` that its word has as a `y`.
    words = [word.removesuffix("i") for word in key_words(claim)]
    ids = wordings.containing(connection, user.id, words) if words else ()
    return list(loader.records(connection, user.id, ids).values())


def _remembered(records: list[Record], project: str | None) -> Iterator[_Statement]:
    for record in records:
        if record.status not in (Status.RETRACTED, Status.REQUEST):
            wording = record.wording
            yield _Statement(wording.content, wording.person, record.last_said_at, record.project != project)


def _on_its_way(work: Work) -> Iterator[_Statement]:
    """What may yet become a memory."""
    for draft in work.drafts:
        if not draft.retracts:
            candidate = draft.candidate
            yield _Statement(candidate.content, candidate.person, draft.said_at, candidate.user_wide)
    for turn in work.passage.turns if work.passage else ():
        sentences = SENTENCE.findall(turn.typed) if turn.new and turn.role == "user" else ()
        for clause in (each.strip() for sentence in sentences for each in _BETWEEN_CLAIMS.split(sentence)):
            if not clause.endswith(("?", "？")) and word_count(clause) <= MAX_MEMORY_WORDS:
                yield _Statement(clause, turn.name, turn.at, is_personal(clause))
