"""What may be kept of a conversation: no secrets, nothing private, no long pastes, nothing injected."""

import re
from collections.abc import Iterator, Sequence

from memline.domain.events import Message
from memline.text import injected
from memline.text.pastes import without_dumps, without_pastes
from memline.text.redaction import privacy
from memline.text.redaction.editions import CURRENT, Edition, plainly_spaced
from memline.text.redaction.mark import REDACTED, removed
from memline.text.redaction.phrases import without_answer
from memline.text.redaction.private_keys import without_private_keys

# Searching a longer text whole would keep a publisher waiting, and little of it is kept.
_SEARCHED_WHOLE = 100_000
_SECRET_LENGTHS = range(4, 201)
_MOST_SECRETS = 200
_WORD = re.compile(r"\d+(?:[,.]\d+)*|[A-Za-z]+")
# An amount, or a name in the middle of a sentence.
_PARTICULAR = re.compile(
    r"(?<![\w,.])(?!(?:19|20)\d\d\b)\d[\d,.]{2,20}\d|(?<=[a-z,] )[A-Z][a-z]{2,30}\b", re.ASCII
)


def cleaned(text: str, edition: Edition = CURRENT) -> str:
    """One text, with no regard to the messages around it."""
    return _cleaning(text, edition)[0]


class CleanConversation:
    """The text that may be kept of each message, of any role. It is empty where nothing may.

    A message is judged with those before it: it may answer a request for a password, repeat a secret, or
    reply to something private. Replies are cleaned only when they are asked for.
    """

    def __init__(self, messages: Sequence[Message], edition: Edition = CURRENT) -> None:
        self._messages = messages
        self._edition = edition
        self._texts: dict[int, str] = {}
        self._secrets: dict[str, range] = {}
        """The user's secrets, each with the positions at which a repeat of it is removed."""
        self.off_the_record: set[int] = set()
        """The positions of what the user asked not to be remembered, and of replies to anything private."""
        self.wholly_off_the_record = False
        self.has_private_part = False
        """It may lie in a message that has no reply yet, or in an earlier event of the conversation."""
        self.takes_back_what_came_before: int | None = None
        """The position of the user's first message here, if it takes back the one before it."""
        self._confided: set[str] = set()
        """The names and amounts that the user gave only in private, which no reply may repeat."""
        if edition.reads_context:
            self._read_through()

    def _read_through(self) -> None:
        messages = self._messages
        asking = [n for n, message in enumerate(messages) if message.role == "user"]
        previous = asking[0] if asking else 0
        for position, following in zip(asking, [*asking[1:], len(messages)], strict=False):
            typed = injected.strip(messages[position].content)
            self._read(position, typed, following)
            if self._edition.hide(typed) != typed:
                self.has_private_part = True
                self.off_the_record.update(range(position + 1, following))
            if privacy.asks_not_to_be_remembered(typed):
                looks_back = privacy.takes_back_the_last_message(typed)
                self.off_the_record.update(range(previous if looks_back else position, following))
                if looks_back and position == previous:
                    self.takes_back_what_came_before = position
                if privacy.covers_the_conversation(typed):
                    self.take_off_the_record()
                    break
            previous = position
        if self.off_the_record:
            said = {
                word for n in asking for word in _PARTICULAR.findall(messages[n].content[:_SEARCHED_WHOLE])
            }
            kept = "\n".join(map(self.text, asking))
            self._confided = said - set(_WORD.findall(kept))

    def take_off_the_record(self) -> None:
        self.off_the_record.update(range(len(self._messages)))
        self.wholly_off_the_record = True

    def is_sensitive(self, position: int) -> bool:
        """Whether a user's message has a secret or a private passage, or is off the record."""
        typed = self._messages[position].content
        private = position in self.off_the_record or self._edition.hide(typed) != typed
        return private or REDACTED in self.text(position)

    def text(self, position: int) -> str:
        return "" if position in self.off_the_record else self.as_said(position)

    def as_said(self, position: int) -> str:
        """What `text` gave before a later message took this one off the record."""
        if position not in self._texts:
            alone = cleaned(self._messages[position].content, self._edition)
            self._texts[position] = self._without_confidences(self._without_repeats(alone, position))
        return self._texts[position]

    def in_full(self, position: int) -> str:
        """For history, which keeps pasted prose and the assistant's code. It ignores `off_the_record`."""
        message, edition = self._messages[position], self._edition
        text = edition.hide(injected.strip(message.content)).strip()
        if len(text) > _SEARCHED_WHOLE:
            text = without_pastes(without_private_keys(text))
        redacted = edition.redact(text)
        text = without_dumps(redacted, typed=message.role == "user")
        text = text if text == redacted else edition.redact(text)
        if message.role == "user":
            return self._without_repeats(without_answer(text, self._question_before(position)), position)
        text = self._without_repeats(text, position)
        return text if position in self.off_the_record else self._without_confidences(text)

    def title(self, given: str) -> str:
        """A title is made from the messages, so there is none if any of them is off the record."""
        return "" if self.off_the_record or self.has_private_part else self.without_secrets(cleaned(given))

    def without_secrets(self, text: str) -> str:
        """For a text that comes with the messages, and may repeat a secret that they gave away."""
        return self._without_repeats(text, len(self._messages))

    def _read(self, position: int, typed: str, following: int) -> None:
        text, secrets = _cleaning(typed, self._edition)
        answer = without_answer(text, self._question_before(position))
        self._texts[position] = self._without_repeats(answer, position)
        for secret in (*secrets, *removed(text, answer)):
            if len(secret) in _SECRET_LENGTHS and secret != REDACTED:
                # A password such as "postgres" is an ordinary word too, once the reply is over.
                is_word = secret.isalpha() and secret[1:].islower()
                known = self._secrets.get(secret) if not is_word else None
                end = following if is_word else len(self._messages) + 1
                if secret in self._secrets or len(self._secrets) < _MOST_SECRETS:
                    self._secrets[secret] = known or range(position, end)

    def _question_before(self, position: int) -> str:
        before = self._messages[position - 1]
        return before.content if position and before.role == "assistant" else ""

    def _without_confidences(self, text: str) -> str:
        if not self._confided:
            return text
        return _WORD.sub(lambda word: REDACTED if word[0] in self._confided else word[0], text)

    def _without_repeats(self, text: str, position: int) -> str:
        repeated = [secret for secret, reach in self._secrets.items() if position in reach and secret in text]
        for secret in sorted(repeated, key=len, reverse=True):
            if secret not in REDACTED:
                text = re.sub(rf"(?<![a-zA-Z\d]){re.escape(secret)}(?![a-zA-Z\d])", REDACTED, text)
        return text


def _cleaning(text: str, edition: Edition) -> tuple[str, Iterator[str]]:
    """The cleaned text, and the secrets that it held."""
    text = edition.hide(injected.strip(text)).strip()
    if is_huge := len(text) > _SEARCHED_WHOLE:
        text = without_pastes(without_private_keys(text))
    # Secrets go first, because a cut can part one from the name or header that gives it away.
    redacted = edition.redact(text)
    secrets = removed(plainly_spaced(text), plainly_spaced(redacted))
    shortened = redacted if is_huge else without_pastes(redacted)
    return redacted if shortened == redacted else edition.redact(shortened), secrets
