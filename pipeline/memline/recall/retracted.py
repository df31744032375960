"""Keeping what a user has taken back out of history, until they restore or erase it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from memline.domain.handoff import Handoff
from memline.domain.history import FORGOTTEN
from memline.domain.memory import Status
from memline.domain.records import LinkKind, Record
from memline.store import Connection
from memline.store.history import reader
from memline.store.memories import lists, loader
from memline.text.clock import UNDATED
from memline.text.retractions import is_personal, key_words
from memline.text.words import WHOLE_SENTENCE

# The reply to a request repeats it, a little later.
_REPLY_TIME = timedelta(hours=1)
_EVER = UNDATED - _REPLY_TIME
_LIGHT_WORDS = frozenset(
    key_words("take use work live like love go get keep own every day night daily 吃 住 每天 工作 喜欢")
)


class _Claim(NamedTuple):
    """Whatever holds all these words, and was said in this time, is hidden."""

    words: frozenset[str]
    since: datetime
    until: datetime


@dataclass(frozen=True, slots=True)
class Retracted:
    claims: list[_Claim]

    @classmethod
    def load(cls, connection: Connection, user: str) -> Self:
        records = loader.records(connection, user, lists.ids_taken_back(connection, user))
        links = [link for link in loader.links_of(connection, records) if link.kind is LinkKind.RETRACTS]
        # A request has lapsed once all that it retracted has been restored or said again.
        lapsed = {end for link in links for end in (link.first_id, link.second_id)}
        for link in links:
            if records.keys() >= (ends := {link.first_id, link.second_id}):
                lapsed -= ends
        standing = [
            each for each in records.values() if each.status is Status.RETRACTED or each.id not in lapsed
        ]
        return cls([claim for record in standing for claim in _claims(record) if claim.words])

    def shown_of(self, handoff: Handoff, began: datetime, ended: datetime) -> Handoff:
        """None of it if it touches on a claim."""
        return Handoff() if self.hides_label(" ".join(handoff.texts), began, ended) else handoff

    def hides_label(self, text: str, began: datetime, ended: datetime) -> bool:
        """For a title or the like. It has no time of its own, so it counts as said all through a period."""
        in_time = [each.words for each in self.claims if each.since <= ended and began <= each.until]
        held = frozenset(key_words(text)) if in_time else frozenset()
        return any(words <= held for words in in_time)

    def without(self, text: str, said_at: datetime) -> str:
        """The text with a mark in place of each sentence that it hides."""
        if not self.hides(text, said_at):
            return text
        return WHOLE_SENTENCE.sub(lambda each: FORGOTTEN if self.hides(each[0], said_at) else each[0], text)

    def hides(self, text: str, said_at: datetime) -> bool:
        return self.hides_label(text, said_at, said_at)


class HiddenLabels:
    """Whether the title or metadata of one of some conversations repeats what was taken back."""

    def __init__(self, connection: Connection, user: str, conversation_ids: Collection[str]) -> None:
        self._retracted = Retracted.load(connection, user) if conversation_ids else Retracted([])
        self._periods = reader.periods(connection, user, conversation_ids) if self._retracted.claims else {}

    def hold(self, conversation_id: str, text: str) -> bool:
        return self._retracted.hides_label(text, *self._periods.get(conversation_id, (UNDATED, UNDATED)))


def _claims(record: Record) -> Iterator[_Claim]:
    began = record.first_said_at - _REPLY_TIME
    until = max(record.last_said_at, record.superseded_at or began) + _REPLY_TIME
    for wording in record.wordings.values():
        words, personal = frozenset(key_words(wording.content)), is_personal(wording.content)
        telling = words - _LIGHT_WORDS
        # `Forget what I said about the tests` must not hide all that was ever said of tests.
        sweeping = record.is_request and not (personal and telling)
        yield _Claim(words, began if sweeping else _EVER, until)
        if personal:
            # The assistant's `as you are on lithium` echoes `I take lithium`.
            yield _Claim(telling, began, until)
        for saying in record.sayings.values():
            quoted = frozenset(key_words(saying.quote))
            if quoted & words and not record.is_request:
                yield _Claim(quoted, _EVER, until)
