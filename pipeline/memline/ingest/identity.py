"""The fingerprints by which a store knows a conversation's messages, whichever rules cleaned them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from memline.domain.clean_text import CleanConversation, cleaned
from memline.domain.passages import Passages
from memline.store import Connection, fingerprints
from memline.store.fingerprints import Seen
from memline.store.users import User
from memline.text.redaction.editions import EDITIONS

# Stands for a conversation in which the user said nothing, so that it too is known the next time.
NO_MESSAGE = -1

Reading = Callable[[int], str]
"""The cleaned text at each position."""


@dataclass(frozen=True, slots=True)
class Recognition:
    conversation_id: str
    positions: dict[str, int]
    """Where each of the user's messages is, by its fingerprint."""
    seen: dict[str, Seen]


class Identity:
    """A message is its user, conversation, id or position, and cleaned text. Never a defaulted time."""

    def __init__(self, user: User, transcript: Passages) -> None:
        self.user = user
        self._transcript = transcript
        self._names = [self._named(reading) for reading in self._readings()]

    def look_up(self, connection: Connection) -> Recognition:
        """A message that the store knows by another cleaning keeps the fingerprint that it has there."""
        digests = {digest for _, named in self._names for digest in named.values()}
        known = fingerprints.seen(connection, self.user, digests)
        conversation_id, current = next(
            (name for name in self._names if not known.keys().isdisjoint(name[1].values())), self._names[0]
        )
        positions: dict[str, int] = {}
        seen: dict[str, Seen] = {}
        for position, fresh in current.items():
            stored = [named[position] for _, named in self._names if named[position] in known]
            digest = next(iter(stored), fresh)
            positions.setdefault(digest, position)
            if stored:
                seen[digest] = known[digest]
            # Forgotten spans count characters of the other cleaning, so the whole message is withheld.
            others = [known[each] for each in stored if each != self._names[0][1][position]]
            if any(other.forgotten or other.forgotten_quotes for other in others):
                seen[digest] = known[digest]._replace(forgotten=True)
        return Recognition(conversation_id, positions, seen)

    def off_the_record(self, conversation_id: str) -> dict[str, int]:
        """Positions, by the fingerprints that messages had before they were taken off the record."""
        clean, messages = self._transcript.clean, self._transcript.conversation.messages
        return {
            self._fingerprint(conversation_id, position, text): position
            for position in clean.off_the_record
            if messages[position].role == "user"
            for text in (clean.as_said(position), cleaned(messages[position].content))
        }

    def _readings(self) -> Iterator[Reading]:
        """Today's cleaning, then that of a message sent without its neighbours, then each earlier one."""
        transcript = self._transcript
        messages = transcript.conversation.messages

        def unless_untouched(reading: Reading) -> Reading:
            # No edition removes more than a later one.
            return cache(
                lambda n: text if (text := transcript.text(n)) == messages[n].content else reading(n)
            )

        yield transcript.text
        yield unless_untouched(lambda n: cleaned(messages[n].content))
        for edition in reversed(EDITIONS[:-1]):
            yield unless_untouched(CleanConversation(messages, edition).text)

    def _named(self, text: Reading) -> tuple[str, dict[int, str]]:
        conversation = self._transcript.conversation
        conversation_id = conversation.conversation_id or self._content_id(text)
        digests = {n: self._fingerprint(conversation_id, n, text(n)) for n in self._transcript.typed}
        return conversation_id, digests or {NO_MESSAGE: self.user.digest("silent", conversation_id)}

    def _fingerprint(self, conversation_id: str, position: int, text: str) -> str:
        conversation = self._transcript.conversation
        message = conversation.messages[position]
        shared = message.id and conversation.id_namespace
        within = ("namespace", shared) if shared else ("conversation", conversation_id)
        return self.user.digest(*within, message.id or str(position), text)

    def _content_id(self, text: Reading) -> str:
        conversation = self._transcript.conversation
        messages = [(message.role, text(n)) for n, message in enumerate(conversation.messages)]
        completed_at = conversation.completed_at and conversation.completed_at.isoformat()
        return f"chat-{self.user.digest(messages, completed_at)[:16]}"
