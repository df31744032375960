"""Keeping out a reply that arrives without the message that it answers, if that message was sensitive.

Such a reply may repeat a secret or something private, and nothing in its own event would show that.
"""

from collections.abc import Collection

from memline.domain.passages import Passages
from memline.store import Connection
from memline.store.erasure import tombstones
from memline.store.users import User


class ReplyGuard:
    def __init__(
        self, connection: Connection, user: User, conversation_id: str, transcript: Passages
    ) -> None:
        self._user, self._mark = user.id, user.digest("guarded", conversation_id)
        self._stands = bool(tombstones.among(connection, user.id, [self._mark]))
        messages = transcript.conversation.messages
        asking = [n for n, message in enumerate(messages) if message.role == "user"]
        self.withheld = set(range(asking[0] if asking else len(messages))) if self._stands else set()
        """The positions of the replies that come before any of the user's messages."""
        self._last = asking[-1] if asking else None
        self._needed = bool(asking) and transcript.clean.is_sensitive(asking[-1])

    def is_to_change(self, new: Collection[int]) -> bool:
        """A message that was sent before does not lift it, since the sensitive one may have come later."""
        return self._needed != self._stands and (self._needed or self._last in new)

    def change(self, connection: Connection) -> None:
        if self._stands:
            tombstones.lift(connection, self._user, self._mark)
        else:
            tombstones.bury_digests(connection, self._user, [self._mark])
