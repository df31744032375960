"""Keeping what a user has taken back out of history, until they restore or erase it."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from memline.domain.handoff import Handoff
from memline.domain.history import FORGOTTEN
from memline.domain.memory import Status
from memline.domain.records import LinkKind
from memline.store import Connection
from memline.store.memories import lists, loader
from memline.text.clock import UNDATED
from memline.text.retractions import key_words

# The reply to a request repeats it, a little later.
_REPLY_TIME = timedelta(hours=1)
_SENTENCE = re.compile(r"\S.*?(?:[。！？]+|[.!?]+(?=\s)|$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Retracted:
    claims: list[tuple[frozenset[str], datetime]]
    """The key words of each, and until when whatever holds them all is hidden."""

    @classmethod
    def load(cls, connection: Connection, user: str) -> Self:
        records = loader.records(connection, user, lists.ids_taken_back(connection, user))
        links = [link for link in loader.links_of(connection, records) if link.kind is LinkKind.RETRACTS]
        # A request has lapsed once all that it retracted has been restored or said again.
        lapsed = {end for link in links for end in (link.first_id, link.second_id)}
        for link in links:
            if records.keys() >= (ends := {link.first_id, link.second_id}):
                lapsed -= ends
        claims = []
        for record in records.values():
            if record.status is Status.RETRACTED or record.id not in lapsed:
                texts = [wording.content for wording in record.wordings.values()]
                texts += [saying.quote for saying in record.sayings.values() if not record.is_request]
                until = max(record.last_said_at, record.superseded_at or record.last_said_at) + _REPLY_TIME
                claims += [(words, until) for text in texts if (words := frozenset(key_words(text)))]
        return cls(claims)

    def shown_of(self, handoff: Handoff) -> Handoff:
        """None of it if it touches on a claim. Its parts have no times of their own."""
        return Handoff() if self.hides(" ".join(handoff.texts), UNDATED) else handoff

    def without(self, text: str, said_at: datetime) -> str:
        """The text with a mark in place of each sentence that it hides."""
        if not self.hides(text, said_at):
            return text
        return _SENTENCE.sub(lambda each: FORGOTTEN if self.hides(each[0], said_at) else each[0], text)

    def hides(self, text: str, said_at: datetime) -> bool:
        in_time = [words for words, until in self.claims if said_at <= until]
        held = frozenset(key_words(text)) if in_time else frozenset()
        return any(words <= held for words in in_time)
