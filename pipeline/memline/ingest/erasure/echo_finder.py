"""Finding forgotten statements in a conversation: where they were said, and where they are repeated."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from memline.domain.history import FORGOTTEN
from memline.recall.keywords import telling_keywords
from memline.text.terms import keywords
from memline.text.words import SENTENCE, Span, blank, has_cjk, word_count

LEAST_SHARE = 0.5
"""Of a statement's keywords. With fewer, only a name or the place makes a sentence an echo."""

_ECHOED_SHARE = 0.6
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,] )[A-Z]\w+|\d{3,}")
_ADDRESSED = re.compile(r"\byour?\b|[你您]", re.IGNORECASE)
_PERSONAL = re.compile(r"\b(?:i|my|we|our|your?)\b|[我你您]", re.IGNORECASE)
_GAPS = re.compile(rf"{re.escape(FORGOTTEN)}(?:[\s.,;!?。，；！？]*{re.escape(FORGOTTEN)})*[.。]?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Unsaid:
    """A statement that is to leave history, and one place where it was said."""

    content: str
    quote: str
    said_at: datetime
    conversation_id: str | None = None
    fingerprint: str | None = None


class Spoken(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def said_at(self) -> datetime: ...
    @property
    def fingerprint(self) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Phrase:
    keywords: frozenset[str]
    names: frozenset[str]
    """Those of its keywords that are names or numbers."""
    of: Unsaid


class Likeness(NamedTuple):
    """What a sentence has of one statement."""

    statement: Unsaid
    share: float
    names: frozenset[str]
    addressed: bool
    """It speaks to the user."""


class EchoFinder:
    """The nearer a sentence is to where a statement was said, the less it must share to count as an echo."""

    def __init__(
        self,
        statements: Iterable[Unsaid],
        *,
        wherever_said: bool,
        paraphrases: Callable[[str], list[Span]] | None = None,
    ) -> None:
        """Unless they go `wherever_said`, the user's own words in other places stand."""
        self._wherever_said = wherever_said
        self._paraphrases = paraphrases
        self.statements = list(dict.fromkeys(statements))
        self.phrases = [phrase for each in self.statements for phrase in _phrases(each)]
        self.rare: Collection[str] = ()
        """Keywords that few excerpts hold. Addressing the user with such a name is an echo anywhere."""
        self._quoted: defaultdict[str | None, list[Unsaid]] = defaultdict(list)
        for each in self.statements:
            self._quoted[each.fingerprint] += [each] if each.fingerprint and each.quote.strip() else []
        self._holding: defaultdict[str, list[Phrase]] = defaultdict(list)
        for phrase in self.phrases:
            for keyword in phrase.keywords:
                self._holding[keyword].append(phrase)

    def spans(self, conversation_id: str | None, messages: Sequence[Spoken]) -> Iterator[list[Span]]:
        """What must go from each message. Where a statement was said, they must be the whole conversation."""
        answered: list[Unsaid] = []
        about_nothing_else = False
        for message in messages:
            text = message.text
            if message.role == "user":
                answered = self._quoted.get(message.fingerprint, [])
                quotes = [span for each in answered for span in _places(each.quote, text)]
                # A reply can repeat what it answers in any words.
                about_nothing_else = 2 * word_count(blank(text, quotes)) < word_count(text)
                yield quotes + self._repeats(message, conversation_id, answered, quotes)
            elif about_nothing_else:
                yield [(0, len(text))]
            else:
                yield self._repeats(message, conversation_id, answered, [])

    def in_label(self, text: str) -> bool:
        """For a title or the like, which costs little to lose."""
        return any(each.share >= LEAST_SHARE or each.names for each in self._likenesses(text))

    def _repeats(
        self, message: Spoken, conversation_id: str | None, answered: list[Unsaid], quotes: list[Span]
    ) -> list[Span]:
        found = []
        unquoted = blank(message.text, quotes)
        for sentence in SENTENCE.finditer(unquoted):
            likenesses = self._likenesses(sentence[0])
            if any(self._is_repeat(each, message, conversation_id, answered) for each in likenesses):
                found.append(sentence.span())
            elif self._paraphrases and likenesses:
                start = sentence.start()
                # "In the database," is a part of many a statement, and says none.
                parts = (
                    span for span in self._paraphrases(sentence[0]) if _PERSONAL.search(sentence[0], *span)
                )
                found += [(start + a, start + b) for a, b in parts]
        return found

    def _is_repeat(
        self, likeness: Likeness, message: Spoken, conversation_id: str | None, answered: list[Unsaid]
    ) -> bool:
        statement, share, names, addressed = likeness
        here = conversation_id is not None and statement.conversation_id == conversation_id
        if message.role == "user":
            return share == 1 and (here or self._wherever_said)
        if here:
            return statement in answered or share >= LEAST_SHARE or bool(names)
        if message.said_at < statement.said_at:
            return share == 1 and self._wherever_said
        hinted = share >= LEAST_SHARE or not names.isdisjoint(self.rare)
        return share >= _ECHOED_SHARE or (hinted and addressed)

    def _likenesses(self, sentence: str) -> list[Likeness]:
        own = set(keywords(sentence.replace(FORGOTTEN, " ")))
        counts = Counter(phrase for keyword in own for phrase in self._holding.get(keyword, ()))
        addressed = _ADDRESSED.search(sentence) is not None
        return [
            Likeness(phrase.of, count / len(phrase.keywords), phrase.names & own, addressed)
            for phrase, count in counts.items()
        ]


def without(text: str, spans: Iterable[Span]) -> str:
    """One mark stands for each stretch that goes, whatever its length."""
    pieces, kept = [], 0
    for start, end in sorted(spans):
        if end > kept:
            pieces += [text[kept:start], FORGOTTEN]
            kept = end
    return _GAPS.sub(FORGOTTEN, "".join(pieces) + text[kept:]) if pieces else text


def _phrases(statement: Unsaid) -> Iterator[Phrase]:
    content, quote = _telling(statement.content), _telling(statement.quote)
    names = frozenset(keywords(" ".join(_NAME_OR_NUMBER.findall(statement.content))))
    # A quote like "Yes, do that" is no trace of what it agreed to.
    for each in {content, quote} if content & quote else {content}:
        yield Phrase(each, names & each, statement)


def _telling(text: str) -> frozenset[str]:
    """Nearly any Chinese sentence shares a single character with another."""
    found = telling_keywords(text)
    return frozenset([each for each in found if len(each) > 1 or not has_cjk(each)] or found)


def _places(quote: str, text: str) -> Iterator[Span]:
    """History keeps more of a paste than the text that was quoted, so each line is looked for by itself."""
    for line in [quote.strip()] if quote.strip() in text else filter(None, map(str.strip, quote.split("\n"))):
        at = text.find(line)
        while at >= 0:
            yield at, at + len(line)
            at = text.find(line, at + len(line))
