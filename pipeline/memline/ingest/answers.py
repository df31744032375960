"""Which of the assistant's answers are to be read, and the fingerprints that keep each to one reading.

An answer goes with its question or with a later one, which costs no call. One that arrives by itself gets a
call of its own, at most once for each question.
"""

from collections.abc import Collection, Iterable
from itertools import takewhile

from memline.domain.events import Message
from memline.domain.passages import Passages
from memline.ingest.identity import NO_MESSAGE, Recognition
from memline.store import Connection, fingerprints
from memline.store.users import User
from memline.text import gist
from memline.text.words import Span, word_count

# A shorter one tells a model nothing that is worth a call.
_LEAST_WORDS_ALONE = 6


class Answers:
    """Questions are named by their positions."""

    def __init__(self, connection: Connection, user: User, transcript: Passages, found: Recognition) -> None:
        self._user, self._transcript = user, transcript
        self._questions = {n: digest for digest, n in found.positions.items() if n != NO_MESSAGE}
        self._last = max(self._questions, default=NO_MESSAGE)
        self._answers = {q: answer for q, answer in transcript.answers.items() if q in self._questions}
        self.fingerprints = {
            answer: self._mark("answer", q, transcript.conversation.messages[answer].id or answer - q)
            for q, answer in self._answers.items()
        }
        """By the answer's position."""
        marks = [self._mark(name, q) for q in self._answers for name in ("awaited", "answered late")]
        self.seen = fingerprints.seen(connection, user, [*self.fingerprints.values(), *marks])

    def due(self, new: Collection[int]) -> set[int]:
        """The questions whose answers are read along with the `new` ones."""
        # Findings need a project. Without one, only the last answer matters, for the hand-off.
        wanted = [q for q in self._answers if self._transcript.conversation.project or q == self._last]
        return {q for q in wanted if q in new or (self._is_late(q) and (new or self._is_worth_a_call(q)))}

    def marks(self, new: Collection[int]) -> list[str]:
        """What a reading of the `new` questions leaves, besides the fingerprints of its answers."""
        if not new:
            return [self._mark("answered late", q) for q in self.due(new)]
        return [self._mark("awaited", self._last)] if self._last in new else []

    def withheld(self) -> dict[int, list[Span]]:
        """The answers from which a finding was forgotten, by position."""
        return {
            position: seen.forgotten_quotes
            for position, digest in self.fingerprints.items()
            if (seen := self.seen.get(digest)) and seen.forgotten_quotes
        }

    def _is_late(self, question: int) -> bool:
        """Only a question that once ended its event awaits an answer, so an old import costs nothing."""
        awaited = self.seen.get(self._mark("awaited", question))
        unread = self.fingerprints[self._answers[question]] not in self.seen
        return unread and awaited is not None and not awaited.forgotten

    def _is_worth_a_call(self, question: int) -> bool:
        text = self._transcript.text(self._answers[question])
        substantial = word_count(text) >= _LEAST_WORDS_ALONE and not gist.is_narration(text)
        return substantial and self._mark("answered late", question) not in self.seen

    def _mark(self, name: str, question: int, *more: str | int) -> str:
        return self._user.digest(name, self._questions[question], *more)


def following(user: User, question: str, later: Iterable[Message]) -> set[str]:
    """Every fingerprint that the answer to a question may have left, given the messages after it."""
    replies = enumerate(takewhile(lambda message: message.role != "user", later), 1)
    answers = {user.digest("answer", question, reply.id or offset) for offset, reply in replies}
    return answers | {user.digest("awaited", question)}
