"""What a conversation adds to history, or changes in it."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import cache, cached_property

from memline.domain.handoff import Handoff
from memline.domain.passages import Passages
from memline.ingest.erasure.echo_finder import EchoFinder, Unsaid, without
from memline.ingest.erasure.history import BuriedSentences, erase
from memline.ingest.history.guard import ReplyGuard
from memline.ingest.history.order import merged
from memline.ingest.identity import Recognition
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.erasure import tombstones
from memline.store.history import reader, writer
from memline.store.history.writer import Held, NewMessage
from memline.store.users import User
from memline.text.clock import is_undated
from memline.text.redaction import REDACTED, redact
from memline.text.words import Span, clip

_TITLE_CHARACTERS = 200


@dataclass(slots=True)
class Changes:
    keys: list[str] = field(default_factory=list)
    """Of all the messages that were sent, in order."""
    added: list[NewMessage] = field(default_factory=list)
    edited: dict[Held, NewMessage] = field(default_factory=dict)
    withdrawn: list[Held] = field(default_factory=list)
    """Kept earlier, and since then taken off the record."""
    described: dict[str, object] = field(default_factory=dict)
    """The columns of the conversation's row that are to change."""
    now_partial: bool = False
    guard: ReplyGuard | None = None
    """It is to be set or lifted."""

    @property
    def written(self) -> int:
        return len(self.added) + len(self.edited)

    def __bool__(self) -> bool:
        return bool(self.written or self.withdrawn or self.described or self.now_partial or self.guard)


class HistoryUpdate:
    """Each message is cleaned once, however often the store is looked at."""

    def __init__(self, runtime: Runtime, transcript: Passages) -> None:
        self._settings, self._now = runtime.settings, runtime.clock()
        self._transcript = transcript
        self._text = cache(transcript.clean.in_full)
        self.unsaid: list[Unsaid] = []
        """After `apply`, what was forgotten before history had it, and later ones may echo."""

    def clean(self) -> None:
        """Do now what would otherwise be done under the lock."""
        if self._settings.keep_history:
            for position, message in enumerate(self._transcript.conversation.messages):
                if message.role in ("user", "assistant"):
                    self._text(position)

    def changes(self, connection: Connection, user: User, found: Recognition) -> Changes:
        """It only reads."""
        clean = self._transcript.clean
        if not self._settings.keep_history:
            return Changes()
        stored = reader.description(connection, user.id, found.conversation_id)
        guard = ReplyGuard(connection, user, found.conversation_id, self._transcript)
        sent = self._messages(user, found)
        changes = Changes([each.key for each in sent.values()])
        held = writer.held(connection, user.id, changes.keys)
        private = {each.key for n, each in sent.items() if n in clean.off_the_record or not each.text}
        changes.withdrawn = [old for key, old in held.items() if key in private]
        buried = tombstones.among(connection, user.id, [each.version for each in sent.values()])
        withheld = clean.off_the_record | self._forgotten(found)
        withheld |= {n for n, each in sent.items() if self._has_expired(each)}
        unkept = {n for n, each in sent.items() if each.key not in held}
        withheld |= {n for n in unkept if sent[n].version in buried or n in guard.withheld}
        fresh = {
            position: replace(each, said_at=old.said_at) if old else each
            for position, each in sent.items()
            if each.text and position not in withheld and each.version not in buried
            if (old := held.get(each.key)) is None or old.version != each.version
        }
        kept = self._without_the_forgotten(connection, user, found, sent, fresh) if fresh else {}
        changes.added = [each for each in kept.values() if each.key not in held]
        changes.guard = guard if guard.is_to_change(kept) else None
        changes.edited = _true_edits(connection, {held[m.key]: m for m in kept.values() if m.key in held})
        if (stored or changes.added) and not (stored and stored.partial):
            quoted = any(seen.forgotten_quotes for seen in found.seen.values())
            changes.now_partial = bool(withheld or quoted or clean.has_private_part or kept != fresh)
            outdated = stored and sent and max(each.said_at for each in sent.values()) < stored.ended_at
            wanted = {} if changes.now_partial else self._description(with_activity=not outdated)
            changes.described = {k: v for k, v in wanted.items() if v != getattr(stored, k, None)}
        return changes

    def apply(self, connection: Connection, user: User, found: Recognition) -> int:
        """Under the user's lock. Returns how many messages were added or replaced."""
        if not (changes := self.changes(connection, user, found)):
            return 0
        if changes.guard:
            changes.guard.change(connection)
        # An earlier copy of the conversation must not bring back what was edited or taken off the record.
        tombstones.bury_digests(
            connection, user.id, [old.version for old in (*changes.withdrawn, *changes.edited)]
        )
        writer.remove(connection, user.id, [old.id for old in changes.withdrawn])
        edits = {
            old.id: {"text": new.text, "version": new.version, "fingerprint": new.fingerprint}
            for old, new in changes.edited.items()
        }
        writer.rewrite(connection, user, edits)
        stored = reader.description(connection, user.id, found.conversation_id)
        row = stored.id if stored else None
        if changes.added:
            order = merged(writer.order(connection, row) if row else {}, changes.keys, changes.added)
            row = row or writer.begin(connection, user.id, found.conversation_id, self._now)
            writer.add(connection, user, row, changes.added, order)
        if row and changes.now_partial:
            writer.mark_partial(connection, [row])
        if row and changes.described:
            writer.describe(connection, row, **changes.described)
        if row:
            writer.refresh(connection, [row])
        arrived = {each.fingerprint for each in changes.added}
        self.unsaid = [each for each in self._forgotten_quotes(found) if each.fingerprint in arrived]
        if self.unsaid:
            erase(connection, user, EchoFinder(self.unsaid))
        return changes.written

    def _description(self, *, with_activity: bool) -> dict[str, object]:
        """What is said about a conversation of which nothing is withheld, by column.

        An earlier copy of the conversation has an earlier to-do list, so it comes without its activity.
        """
        conversation = self._transcript.conversation
        scripted = [each.scripted for each in conversation.messages if each.role == "user"]
        described = {
            "title": self._label(conversation.title),
            "activity": self._activity if with_activity else None,
            "scripted": all(scripted) if scripted else None,
        }
        return {column: value for column, value in described.items() if value is not None}

    @cached_property
    def _activity(self) -> dict[str, object] | None:
        if (given := self._transcript.conversation.activity) is None:
            return None
        commits, files, todo = (
            list(filter(None, map(self._label, lines))) for lines in (given.commits, given.files, given.todo)
        )
        return asdict(Handoff(branch=self._label(given.branch), commits=commits, files=files, open=todo))

    def _label(self, given: str | None) -> str | None:
        label = given and clip(" ".join(self._transcript.clean.title(given).split()), _TITLE_CHARACTERS)
        return label or None

    def _without_the_forgotten(
        self,
        connection: Connection,
        user: User,
        found: Recognition,
        sent: dict[int, NewMessage],
        fresh: dict[int, NewMessage],
    ) -> dict[int, NewMessage]:
        echoed: dict[int, list[Span]] = {}
        if quotes := self._forgotten_quotes(found):
            spans = EchoFinder(quotes).spans(found.conversation_id, list(sent.values()))
            echoed = dict(zip(sent, spans, strict=True))
        buried = BuriedSentences(connection, user, min(each.said_at for each in fresh.values()))
        return {
            position: replace(each, text=without(each.text, echoed.get(position, []) + buried.spans(each)))
            for position, each in fresh.items()
        }

    def _forgotten_quotes(self, found: Recognition) -> list[Unsaid]:
        """The store knows only where they were. Their words are in the conversation that was sent."""
        messages = self._transcript.conversation.messages
        return [
            Unsaid(
                content=(quote := self._transcript.text(found.positions[digest])[start:end]),
                quote=quote,
                said_at=messages[found.positions[digest]].at or self._now,
                conversation_id=found.conversation_id,
                fingerprint=digest,
            )
            for digest, seen in found.seen.items()
            for start, end in seen.forgotten_quotes
        ]

    def _messages(self, user: User, found: Recognition) -> dict[int, NewMessage]:
        """A message without an id is known by its text, and by how often that was said before."""
        conversation = self._transcript.conversation
        fingerprints = {position: digest for digest, position in found.positions.items()}
        counts: Counter[tuple[str, str]] = Counter()
        sent = {}
        for position, message in enumerate(conversation.messages):
            if message.role not in ("user", "assistant"):
                continue
            text = self._text(position)
            if not (text or message.id):
                continue
            shared = message.id and conversation.id_namespace
            within = ("namespace", shared) if shared else ("conversation", found.conversation_id)
            name = (message.role, f"id {message.id}" if message.id else f"text {text}")
            counts[name] += 1
            key = user.digest("message", *within, *name, counts[name])
            sent[position] = NewMessage(
                key=key,
                version=user.digest(key, text),
                fingerprint=fingerprints.get(position),
                message_id=message.id,
                role="user" if message.role == "user" else "assistant",
                name=message.name and redact(message.name),
                project=conversation.project,
                said_at=message.at or conversation.completed_at or self._now,
                text=text,
            )
        return sent

    def _forgotten(self, found: Recognition) -> set[int]:
        """The user's forgotten messages with the replies to them, and with a greeting that came first."""
        forgotten = {found.positions[digest] for digest, seen in found.seen.items() if seen.forgotten}
        asking = sorted(found.positions.values())
        ends = [*asking[1:], len(self._transcript.conversation.messages)]
        return {
            position
            for start, end in zip(asking, ends, strict=True)
            if start in forgotten
            for position in range(0 if start == asking[0] else start, end)
        }

    def _has_expired(self, message: NewMessage) -> bool:
        days = self._settings.history_days
        if days is None or is_undated(message.said_at):
            return False
        return message.said_at < self._now - timedelta(days=days)


def _true_edits(connection: Connection, changed: dict[Held, NewMessage]) -> dict[Held, NewMessage]:
    """A message that is sent without its neighbours can show a secret that they gave away."""
    stored = writer.texts(connection, [old.id for old in changed])
    return {old: new for old, new in changed.items() if not _fills_in(new.text, stored[old.id])}


def _fills_in(text: str, stored: str) -> bool:
    """Whether a text is the stored one with words in place of its redactions."""
    first, *others = stored.split(REDACTED)
    if not (others and text.startswith(first) and text.endswith(others[-1])):
        return False
    at = len(first)
    for piece in others:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.count(REDACTED) < len(others)
