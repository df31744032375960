"""What a conversation adds to history, or changes in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from memline.domain.history import FORGOTTEN
from memline.domain.passages import Passages
from memline.ingest.identity import Recognition
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.erasure import tombstones
from memline.store.history import reader, writer
from memline.store.history.writer import Held, NewMessage
from memline.store.users import User
from memline.text.clock import UNDATED
from memline.text.redaction import REDACTED, redact
from memline.text.words import clip

_TITLE_CHARACTERS = 200


@dataclass(slots=True)
class Changes:
    added: list[NewMessage] = field(default_factory=list)
    edited: dict[Held, NewMessage] = field(default_factory=dict)
    withdrawn: list[Held] = field(default_factory=list)
    """Kept earlier, and since then taken off the record."""
    described: dict[str, object] = field(default_factory=dict)
    """The columns of the conversation's row that are to change."""
    keys: list[str] = field(default_factory=list)
    """Of all the messages that were sent, in order."""

    def __bool__(self) -> bool:
        return bool(self.added or self.edited or self.withdrawn or self.described)


class HistoryUpdate:
    """Each message is cleaned once, however often the store is looked at."""

    def __init__(self, runtime: Runtime, transcript: Passages) -> None:
        self._settings, self._now = runtime.settings, runtime.clock()
        self._transcript = transcript
        self._texts: dict[int, str] = {}

    def changes(self, connection: Connection, user: User, found: Recognition) -> Changes:
        """It only reads."""
        clean = self._transcript.clean
        stored = reader.description(connection, user.id, found.conversation_id)
        if not (self._settings.keep_history or (stored and clean.off_the_record)):
            return Changes()
        sent = dict(self._messages(user, found))
        held = writer.held(connection, user.id, [each.key for each in sent.values()])
        changes = Changes(keys=[each.key for each in sent.values()])
        changes.withdrawn = [held[each.key] for n, each in sent.items() if self._is_private(n, each, held)]
        if clean.wholly_off_the_record and stored:
            changes.withdrawn += writer.held(connection, user.id, writer.order(connection, stored.id)).values()
        buried = tombstones.among(connection, user.id, [each.version for each in sent.values()])
        withheld = clean.off_the_record | self._forgotten(found)
        withheld |= {n for n, each in sent.items() if each.version in buried}
        for position, message in sent.items():
            if position in withheld or not self._is_wanted(message):
                continue
            if (old := held.get(message.key)) is None:
                changes.added.append(message)
            elif old.version != message.version:
                changes.edited[old] = replace(message, said_at=old.said_at)
        _leave_redactions(connection, changes.edited)
        if stored or changes.added:
            whole = not (withheld or any(seen.forgotten_quotes for seen in found.seen.values()))
            wanted = self._description(whole=whole)
            changes.described = {k: v for k, v in wanted.items() if v != getattr(stored, k, None)}
        return changes

    def apply(self, connection: Connection, user: User, found: Recognition) -> bool:
        """Under the user's lock. Returns whether there are new excerpts."""
        if not (changes := self.changes(connection, user, found)):
            return False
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
            row = row or writer.begin(connection, user.id, found.conversation_id, self._now)
            order = _merged(writer.order(connection, row), changes.keys, changes.added)
            writer.add(connection, user, row, changes.added, order)
            writer.refresh(connection, [row])
        if row and changes.described:
            writer.describe(connection, row, **changes.described)
        return bool(changes.added or changes.edited)

    def _description(self, *, whole: bool) -> dict[str, object]:
        """What is said about the conversation. Unless it is `whole`, that may repeat what was left out."""
        if not whole:
            return {"title": None}
        given = self._transcript.conversation.title
        title = given and clip(" ".join(self._transcript.clean.title(given).split()), _TITLE_CHARACTERS)
        return {"title": title} if title and self._settings.keep_history else {}

    def _messages(self, user: User, found: Recognition) -> Iterator[tuple[int, NewMessage]]:
        """A message without an id is known by its text, and by how often that was said before."""
        conversation = self._transcript.conversation
        fingerprints = {position: digest for digest, position in found.positions.items()}
        counts: Counter[tuple[str, str]] = Counter()
        for position, message in enumerate(conversation.messages):
            if message.role not in ("user", "assistant"):
                continue
            if position not in self._texts:
                self._texts[position] = self._transcript.clean.in_full(position)
            text = self._texts[position]
            if not (text or message.id):
                continue
            shared = message.id and conversation.id_namespace
            within = ("namespace", shared) if shared else ("conversation", found.conversation_id)
            name = (message.role, f"id {message.id}" if message.id else f"text {text}")
            counts[name] += 1
            key = user.digest("message", *within, *name, counts[name])
            yield (
                position,
                NewMessage(
                    key=key,
                    version=user.digest(key, text),
                    fingerprint=fingerprints.get(position),
                    message_id=message.id,
                    role="user" if message.role == "user" else "assistant",
                    name=message.name and redact(message.name),
                    project=conversation.project,
                    said_at=message.at or conversation.completed_at or self._now,
                    text=text,
                ),
            )

    def _is_private(self, position: int, message: NewMessage, held: Mapping[str, Held]) -> bool:
        return message.key in held and (position in self._transcript.clean.off_the_record or not message.text)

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

    def _is_wanted(self, message: NewMessage) -> bool:
        days, dated = self._settings.history_days, message.said_at.year > UNDATED.year
        expired = days and dated and message.said_at < self._now - timedelta(days=days)
        return self._settings.keep_history and bool(message.text) and not expired


def _leave_redactions(connection: Connection, edited: dict[Held, NewMessage]) -> None:
    """A message that is sent without its neighbours can show a secret that they gave away. That is no edit."""
    stored = writer.texts(connection, [old.id for old in edited])
    for old, new in list(edited.items()):
        if _fills_in(new.text, stored[old.id]):
            del edited[old]


def _fills_in(text: str, stored: str) -> bool:
    """Whether a text is the stored one with other words where that has gaps."""
    first, *others = stored.replace(FORGOTTEN, REDACTED).split(REDACTED)
    if not (others and text.startswith(first) and text.endswith(others[-1])):
        return False
    at = len(first)
    for piece in others:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.count(REDACTED) < len(others)


def _merged(stored: Mapping[str, datetime], sent: Sequence[str], added: Sequence[NewMessage]) -> list[str]:
    """The order of a conversation's keys. New messages go before the next known one that they were sent with.

    Those that no known one follows go by their time, so that parts may arrive in any order.
    """
    times = {each.key: each.said_at for each in added}
    before: defaultdict[str | None, list[str]] = defaultdict(list)
    waiting: list[str] = []
    known = None
    for key in sent:
        if key in stored:
            before[key], waiting, known = waiting, [], key
        elif key in times:
            waiting.append(key)
    if waiting:
        keys = list(stored)
        rest = keys[keys.index(known) + 1 :] if known else keys
        before[next((key for key in rest if stored[key] > times[waiting[0]]), None)][:0] = waiting
    return [each for key in stored for each in (*before[key], key)] + before[None]
