"""Accepting a conversation: find what is new in it, and commit that to the ledger."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memline.config.settings import user_for_none
from memline.domain.events import MAX_ID_LENGTH, Conversation
from memline.domain.extraction import Passage
from memline.domain.metadata import is_prose
from memline.domain.passages import Passages
from memline.domain.work import MessageKey, Priority, Stage, State, Work
from memline.errors import InvalidInputError
from memline.ingest import unrecorded_requests
from memline.ingest.answers import Answers
from memline.ingest.erasure import wiper
from memline.ingest.erasure.echo_finder import Unsaid
from memline.ingest.history.update import Changes, HistoryUpdate
from memline.ingest.identity import NO_MESSAGE, Identity
from memline.ingest.withdrawal import Withdrawal, is_closed
from memline.runtime import projects
from memline.runtime.parts import Runtime
from memline.store import Connection, event_metadata, fingerprints, users
from memline.store.erasure import tombstones
from memline.store.fingerprints import Seen
from memline.store.queue import ledger, open_rows, runs, versions
from memline.text.redaction import REDACTED, redact_id
from memline.text.words import storable


@dataclass(frozen=True, slots=True)
class Receipt:
    """The event is stored. With no `new_messages`, `event_id` names the event that brought them."""

    event_id: int | None
    conversation_id: str
    new_messages: int
    requeued: bool = False
    """Some of its messages belonged to a failed event, which now gets another try."""


class Intake:
    """One conversation, compared with what the ledger has seen. Creating it changes nothing."""

    def __init__(
        self, runtime: Runtime, conversation: Conversation, *, again_through: int | None = None
    ) -> None:
        """Messages that ledger rows up to `again_through` have read are read again."""
        self._runtime = runtime
        self._again_through = again_through
        self._transcript = Passages(conversation, runtime.clock())
        self._history = HistoryUpdate(runtime, self._transcript)
        self.messages_kept = 0
        """How many messages `commit` has added to history or replaced there."""
        is_null = conversation.user is None and "user" in conversation.model_fields_set
        unnamed = user_for_none(runtime.settings) if is_null else runtime.settings.user
        self.user_id = conversation.user or unnamed
        with runtime.database.read() as connection:
            user = users.get(connection, self.user_id)
            if is_closed(connection, user, conversation.conversation_id):
                self._transcript.clean.take_off_the_record()
            named = conversation.conversation_id
            if named and tombstones.cover_labels(connection, user, named):
                self._transcript.clean.has_private_part = True
            self._identity = Identity(user, self._transcript)
            self._look(connection)

    @property
    def new(self) -> list[int]:
        """The positions of the messages that would be read."""

        def unread(seen: Seen | None) -> bool:
            if seen is None or self._again_through is None:
                return seen is None
            outdated = seen.state in (None, State.DONE) and (seen.row_id or 0) <= self._again_through
            return outdated and not seen.forgotten

        return [
            n for digest, n in self._positions.items() if n != NO_MESSAGE and unread(self._seen.get(digest))
        ]

    @property
    def has_late_answer(self) -> bool:
        return bool(self._answers.due(()))

    @property
    def unsaid(self) -> list[Unsaid]:
        """After `commit`, the statements in it that were forgotten before history had them."""
        return self._history.unsaid

    def history_changes(self) -> Changes:
        with self._runtime.database.read() as connection:
            return self._history.changes(connection, self._identity.user, self._found)

    def unfinished(self, *, except_for: str | None = None) -> dict[int, int]:
        """The ledger row of each position that is pending or failed, but for those of one run."""
        return {
            position: seen.row_id
            for digest, position in self._positions.items()
            if (seen := self._seen.get(digest)) and seen.row_id and seen.state != State.DONE
            if except_for is None or seen.run_id != except_for
        }

    def rehearse(self, counted: set[str]) -> None:
        """For a dry run: leave out the messages that it has `counted`, and add the others to them."""
        due = {*self.new, *self.unfinished()}
        for digest in [digest for digest, position in self._positions.items() if position in due]:
            # Users who have no row yet share one key.
            if (name := digest + self.user_id) in counted:
                self._seen.pop(digest, None)
                del self._positions[digest]
            counted.add(name)

    def passages(self, positions: list[int] | None = None) -> Iterator[Passage]:
        withheld = {
            self._positions[digest]: seen.forgotten_quotes
            for digest, seen in self._seen.items()
            if seen.forgotten or seen.forgotten_quotes
        }
        new = self.new if positions is None else positions
        answered = self._answers.due(set(new))
        return self._transcript.passages(new, answered, withheld=withheld | self._answers.withheld())

    def commit(
        self,
        priority: Priority = Priority.LIVE,
        run_id: str | None = None,
        *,
        batch: bool = False,
        going_on: bool = False,
    ) -> Receipt:
        """With `batch`, its passages wait for a Message Batch and no worker takes them.

        If it is `going_on` and reading it may cost money, its last passage waits for more.
        """
        receipt = self._commit(priority, run_id, batch, going_on)
        if self._transcript.clean.off_the_record:
            user = self._identity.user
            unrecorded_requests.queue(self._runtime, user, self._transcript, self._conversation_id)
        return receipt

    def _commit(self, priority: Priority, run_id: str | None, batch: bool, going_on: bool) -> Receipt:
        runtime = self._runtime
        adopting = self._events(State.PENDING) if run_id else set()
        known = len(self._seen) == len(self._positions) and not self._changes_metadata()
        fresh = self.new or self.has_late_answer or self._withdrawal or self.history_changes()
        closing = self._is_open and not going_on
        if not (fresh or closing or self._events(State.FAILED) or adopting) and known:
            return Receipt(self._known_event(), self._conversation_id, 0)
        self._place()
        self._history.clean()
        passages = list(self.passages())
        with runtime.database.write(durable=True) as connection:
            user = users.lock(connection, self.user_id)
            if (user.id, user.salt) != (self._identity.user.id, self._identity.user.salt):
                self._identity = Identity(user, self._transcript)
            seen = self._seen, self._answers.seen
            self._look(connection)
            if erased := bool(self._withdrawal) and self._withdrawal.carry_out(runtime, connection):
                self._look(connection)
            self._close_open_rows(connection)
            if seen != (self._seen, self._answers.seen):
                passages = list(self.passages())
            failed = self._events(State.FAILED)
            requeued = ledger.requeue(connection, runtime.clock(), event_ids=failed) if failed else []
            if run_id:
                # A run that resumes an interrupted one waits for its events, and reports on them.
                ledger.adopt(connection, self._events(State.PENDING) | failed, run_id)
            event_id = self._known_event()
            if passages or not self._seen:
                event_id = self._add(connection, passages, priority, run_id, batch, going_on)
            project = self._transcript.conversation.project
            event_metadata.put(
                connection, user, self._conversation_id, project, self._metadata(), self._clean
            )
            if self._transcript.clean.off_the_record or self._transcript.clean.has_private_part:
                tombstones.bury_labels(connection, user, [self._conversation_id])
            self.messages_kept = self._history.apply(connection, user, self._found)
        if erased:
            runtime.drop_deleted(self.user_id)
            wiper.clear_files(runtime.database)
        if runtime.broker and not batch:
            due = [Stage.EXTRACT] * len(passages) + [stage for _, stage in requeued]
            runtime.broker.wake(due + [Stage.EMBED] * (self.messages_kept > 0 and priority is Priority.LIVE))
        return Receipt(event_id, self._conversation_id, len(self.new), bool(requeued))

    def _close_open_rows(self, connection: Connection) -> None:
        if self._is_open:
            user, now = self._identity.user.id, self._runtime.clock()
            open_rows.close(connection, user, self._conversation_id, self._positions, now)
            self._look(connection)

    def _metadata(self) -> dict[str, Any]:
        """That of a forgotten conversation stays forgotten."""
        lives = self.new or not all(seen.forgotten for seen in self._seen.values())
        closed = self._transcript.clean.wholly_off_the_record
        return self._transcript.conversation.metadata if lives and not closed else {}

    def _clean(self, value: str) -> str:
        """An application may copy a message, or its start, into the metadata."""
        clean, messages = self._transcript.clean, self._transcript.conversation.messages
        forgotten = {self._positions[digest] for digest, seen in self._seen.items() if seen.forgotten}
        withheld = (messages[n].content for n in clean.off_the_record | forgotten - {NO_MESSAGE})
        piece = value.strip(" .…")
        if is_prose(piece) and any(piece in text or (is_prose(text) and text in value) for text in withheld):
            return REDACTED
        return clean.without_secrets(value)

    def _changes_metadata(self) -> bool:
        if not (given := self._metadata()):
            return False
        with self._runtime.database.read() as connection:
            return not event_metadata.has(connection, self._identity.user, self._conversation_id, given)

    def _place(self) -> None:
        """File it under the project that its folder, or a former name, leads to."""
        conversation = self._transcript.conversation
        if conversation.project:
            project = projects.learn(self._runtime, self.user_id, conversation.project)
            self._transcript.conversation = conversation.model_copy(update={"project": project})

    def _look(self, connection: Connection) -> None:
        self._found = found = self._identity.look_up(connection)
        self._conversation_id: str = found.conversation_id
        self._positions: dict[str, int] = found.positions
        self._seen: dict[str, Seen] = found.seen
        self._answers = Answers(connection, self._identity.user, self._transcript, found)
        self._withdrawal = Withdrawal(connection, self._identity, self._transcript, found)
        pending = any(seen.state == State.PENDING for seen in (self._seen | self._answers.seen).values())
        self._is_open = pending and open_rows.exist(connection, self._identity.user.id, self._conversation_id)

    def _events(self, state: State) -> set[int]:
        return {seen.event_id for seen in self._seen.values() if seen.event_id and seen.state == state}

    def _known_event(self) -> int | None:
        return max((seen.event_id for seen in self._seen.values() if seen.event_id), default=None)

    def _add(
        self,
        connection: Connection,
        passages: list[Passage],
        priority: Priority,
        run_id: str | None,
        batch: bool,
        going_on: bool,
    ) -> int:
        conversation = self._transcript.conversation
        digests = {n: digest for digest, n in self._positions.items()} | self._answers.fingerprints
        keys = {
            n: MessageKey(fingerprint=d, message_id=conversation.messages[n].id) for n, d in digests.items()
        }
        new = [keys[turn.position] for passage in passages for turn in passage.turns if turn.new]
        earlier = versions.replace_earlier(
            connection, self._identity.user.id, self._conversation_id, new, self._positions
        )
        if self._again_through is not None:
            versions.revive(connection, self._identity.user.id, new)
        parts = [
            Work(
                passage=passage,
                messages={turn.position: keys[turn.position] for turn in passage.unread},
                again=self._again_through is not None,
            )
            for passage in passages
        ]
        for part in parts:
            part.edited = [
                old for key in part.messages.values() for old in earlier.get(key.message_id or "", ())
            ]
        rows = ledger.add(
            connection,
            parts or [None],
            user=self.user_id,
            now=self._runtime.clock(),
            priority=priority,
            conversation_id=self._conversation_id,
            project=conversation.project,
            run_id=run_id,
            **(runs.AWAITING_BATCH if batch and parts else {}),
        )
        # Workers may have another back end than this process.
        if going_on and parts and (self._runtime.backend_kind.paid or self._runtime.broker):
            open_rows.leave_open(connection, rows[-1], self._runtime.clock())
        claimed = {
            key.fingerprint: row
            for row, part in zip(rows, parts, strict=False)
            for key in part.messages.values()
        }
        claimed = claimed or dict.fromkeys(self._positions, rows[0])
        claimed |= dict.fromkeys(self._answers.marks(self.new), rows[-1])
        fingerprints.claim(
            connection, self._identity.user, claimed, self._conversation_id, conversation.project
        )
        return rows[0]


def record_refusal(runtime: Runtime, event: object, error: InvalidInputError) -> None:
    """Show an invalid event as failed, for a sender that is not there to be told."""

    def named(field: str) -> str | None:
        value = event.get(field) if isinstance(event, dict) else None
        return storable(value[:MAX_ID_LENGTH]) if isinstance(value, str) else None

    user, conversation_id = named("user"), named("conversation_id")
    conversation_id = conversation_id and redact_id(conversation_id)
    with runtime.database.write(durable=True) as connection:
        reason = f"it was refused, so mend it and send it again: {error}"
        ledger.add_refused(
            connection, user or runtime.settings.user, conversation_id, reason, runtime.clock()
        )
