"""The earlier versions of messages that have been sent again with other text."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from sqlalchemy import Connection, bindparam, select

from memline.domain.work import MessageKey, Work
from memline.store.expressions import for_ids, one_of
from memline.store.tables.ledger import STORED_WORK, events, fingerprints
from memline.store.tables.memories import memories, sources, wordings

_GIVEN = (fingerprints.c.user_id == bindparam("user"), one_of(fingerprints.c.digest, "ids"))
_OUTDATE = fingerprints.update().where(*_GIVEN).values(outdated=True)
_REVIVE = fingerprints.update().where(*_GIVEN, fingerprints.c.outdated).values(outdated=None)
_OUTDATED = select(fingerprints.c.digest).where(*_GIVEN, fingerprints.c.outdated)
# Owners are checked afterwards, because a condition on one can make SQLite walk all their rows.
_CITED = (
    select(memories.c.user_id, sources.c.fingerprint, sources.c.message_id)
    .select_from(sources.join(wordings).join(memories))
    .where(sources.c.conversation_id == bindparam("conversation"), sources.c.fingerprint.is_not(None))
)
_WAITING = select(events.c.user_id, STORED_WORK).where(
    events.c.conversation_id == bindparam("conversation"), events.c.work.is_not(None)
)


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
    for_ids(connection, _OUTDATE, {each for digests in earlier.values() for each in digests}, user=user)
    return earlier


def revive(connection: Connection, user: str, again: Iterable[MessageKey]) -> None:
    """A version that is read again on purpose is the current one, whatever replaced it since."""
    for_ids(connection, _REVIVE, {key.fingerprint for key in again if key.message_id}, user=user)


def outdated(connection: Connection, user: str, digests: Iterable[str]) -> set[str]:
    return set(connection.scalars(_OUTDATED, {"user": user, "ids": list(digests)}))


def _known(connection: Connection, user: str, conversation_id: str) -> Iterable[MessageKey]:
    """A conversation's messages that a memory cites, or that may yet give one."""
    named = {"conversation": conversation_id}
    for owner, fingerprint, message_id in connection.execute(_CITED, named).all():
        if owner == user:
            yield MessageKey(fingerprint=fingerprint, message_id=message_id)
    for owner, stored in connection.execute(_WAITING, named).all():
        if owner == user:
            with suppress(ValueError):  # A row that cannot be decoded gives no memory.
                yield from Work.model_validate_json(stored).messages.values()
