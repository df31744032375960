"""Erasing messages that the store has, when a later one takes them off the record."""

from memline.domain.passages import Passages
from memline.ingest import answers
from memline.ingest.identity import NO_MESSAGE, Identity, Recognition
from memline.runtime.parts import Runtime
from memline.store import Connection, fingerprints
from memline.store.erasure import history_rows, tombstones
from memline.store.erasure.owned_rows import Reach
from memline.store.users import User


def is_closed(connection: Connection, user: User, conversation_id: str | None) -> bool:
    """Whether an earlier part of the conversation asked that none of it be kept."""
    return bool(conversation_id and tombstones.among(connection, user.id, [_closing(user, conversation_id)]))


class Withdrawal:
    """Each request leaves a mark, so that it is carried out once. Creating this changes nothing."""

    def __init__(
        self, connection: Connection, identity: Identity, transcript: Passages, found: Recognition
    ) -> None:
        self._user, self._conversation_id = identity.user, found.conversation_id
        clean, user = transcript.clean, identity.user
        said, positions = transcript.conversation.messages, identity.off_the_record(found.conversation_id)
        self._messages: set[str] = set()
        for digest, seen in fingerprints.seen(connection, user, positions).items():
            if not seen.forgotten:
                later = (said[n] for n in range(positions[digest] + 1, len(said)))
                self._messages |= {digest, *answers.following(user, digest, later)}
        self._positions = clean.off_the_record
        self._closing = self._taking_back = None
        if clean.wholly_off_the_record:
            self._closing = _closing(user, found.conversation_id)
        elif (position := clean.takes_back_what_came_before) is not None:
            # With any known message it is the start of a whole conversation, and nothing came before it.
            is_a_part = all(found.positions[digest] == NO_MESSAGE for digest in found.seen)
            name = said[position].id or clean.as_said(position)
            self._taking_back = user.digest("taken back", found.conversation_id, name) if is_a_part else None
        marks = list(filter(None, (self._closing, self._taking_back)))
        self._marks = set(marks) - tombstones.among(connection, user.id, marks)

    def __bool__(self) -> bool:
        return bool(self._messages or self._marks)

    def carry_out(self, runtime: Runtime, connection: Connection) -> bool:
        """Under the user's lock. Returns whether anything was erased."""
        from memline.ingest.erasure import forget
        from memline.store.memories.editor import Editor

        def editor() -> Editor:
            return Editor(connection, self._user.id, runtime.timeline, runtime.clock(), "person")

        tombstones.bury_digests(connection, self._user.id, self._marks)
        messages = self._messages | (
            self._last_message(connection) if self._taking_back in self._marks else set()
        )
        if messages:
            forget.forget_messages(editor(), self._conversation_id, messages, self._positions)
        closed = self._closing in self._marks and forget.forget_within(editor(), Reach(self._conversation_id))
        return bool(messages or closed)

    def _last_message(self, connection: Connection) -> set[str]:
        """The ledger knows only which messages came last together. History tells which of them to spare."""
        last = fingerprints.latest(connection, self._user, self._conversation_id)
        return last - set(history_rows.fingerprints(connection, self._user.id, self._conversation_id)[:-1])


def _closing(user: User, conversation_id: str) -> str:
    return user.digest("off the record", conversation_id)
