"""The earlier versions of messages that have been sent again with other text."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from sqlalchemy import Connection, select

from memline.domain.work import MessageKey, Work
from memline.store.database import in_chunks
from memline.store.queue import ledger
from memline.store.tables.ledger import events, fingerprints
from memline.store.tables.memories import memories, sources, wordings


def replace_earlier(
    connection: Connection, user: str, conversation_id: str, new: Iterable[MessageKey], sent: Collection[str]
) -> dict[str, list[str]]:
    """Mark the earlier versions of new messages. Returns their fingerprints by message id.

    What is `sent` along with them is no earlier version, even if it has the same id.
    """
    ids = {key.message_id for key in new if key.message_id}
    earlier: dict[str, list[str]] = {}
    for key in _known(connection, user, conversation_id) if ids else ():
        if key.message_id in ids and key.fingerprint not in sent:
            earlier.setdefault(key.message_id, []).append(key.fingerprint)
    marking = fingerprints.update().where(fingerprints.c.user_id == user).values(outdated=True)
    for chunk in in_chunks({each for digests in earlier.values() for each in digests}):
        connection.execute(marking.where(fingerprints.c.digest.in_(chunk)))
    return earlier


def outdated(connection: Connection, user: str, digests: Iterable[str]) -> set[str]:
    marked = select(fingerprints.c.digest).where(fingerprints.c.user_id == user, fingerprints.c.outdated)
    return {
        digest
        for chunk in in_chunks(digests)
        for digest in connection.scalars(marked.where(fingerprints.c.digest.in_(chunk)))
    }


def _known(connection: Connection, user: str, conversation_id: str) -> Iterable[MessageKey]:
    """A conversation's messages that a memory cites, or that may yet give one."""
    # The owner is checked afterwards, because a condition on it can make SQLite walk all their rows.
    cited = select(memories.c.user_id, sources.c.fingerprint, sources.c.message_id)
    cited = cited.select_from(sources.join(wordings).join(memories))
    cited = cited.where(sources.c.conversation_id == conversation_id, sources.c.fingerprint.is_not(None))
    for owner, fingerprint, message_id in connection.execute(cited).all():
        if owner == user:
            yield MessageKey(fingerprint=fingerprint, message_id=message_id)
    waiting = select(events.c.user_id, ledger.stored_work(connection))
    waiting = waiting.where(events.c.conversation_id == conversation_id, events.c.work.is_not(None))
    for owner, stored in connection.execute(waiting).all():
        if owner == user:
            with suppress(ValueError):  # A row that cannot be decoded gives no memory.
                yield from Work.model_validate_json(stored).messages.values()
