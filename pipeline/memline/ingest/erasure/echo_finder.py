"""Finding forgotten statements in a conversation: where they were said, and where they are repeated."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from memline.domain.handoff import Said
from memline.domain.health import speaks_of_health
from memline.domain.history import FORGOTTEN
from memline.ingest.erasure.sieve import Sieve
from memline.recall.phrase import OF_THE_USER, Phrase
from memline.text.terms import keywords
from memline.text.words import SENTENCE, Span, blank, word_count

LEAST_SHARE = 0.5
"""Of a statement's keywords. With fewer, only a name or the place makes a sentence an echo."""

_ECHOED_SHARE = 0.75
_ADDRESSED = OF_THE_USER["assistant"]
_GAPS = re.compile(rf"{re.escape(FORGOTTEN)}(?:[\s.,;!?。，；！？]*{re.escape(FORGOTTEN)})*[.。]?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Unsaid:
    """A statement that is to leave history, and one place where it was said."""

    content: str
    quote: str
    said_at: datetime
    conversation_id: str | None = None
    fingerprint: str | None = None


class Spoken(Said, Protocol):
    @property
    def fingerprint(self) -> str | None: ...


class Resemblance(NamedTuple):
    """The keywords that a sentence has of one statement."""

    statement: Unsaid
    phrase: Phrase
    shared: frozenset[str]

    @property
    def share(self) -> float:
        return len(self.shared) / len(self.phrase.keywords)


class EchoFinder:
    """The nearer a sentence is to where a statement was said, the less it must share to count as an echo."""

    def __init__(
        self, statements: Iterable[Unsaid], paraphrases: Callable[[str], list[Span]] | None = None
    ) -> None:
        """With `paraphrases` they go wherever they were said. Without, the user's words elsewhere stand."""
        self._paraphrases = paraphrases
        self.statements = list(dict.fromkeys(statements))
        self.phrases = [(each, phrase) for each in self.statements for phrase in _phrases(each)]
        self.rare: Collection[str] = ()
        """Keywords that few excerpts hold. Only with one of them is a part of a statement an echo."""
        self._sieve = Sieve((phrase.keywords for _, phrase in self.phrases), share=0)
        self._quoted: defaultdict[str | None, list[Unsaid]] = defaultdict(list)
        for each in self.statements:
            self._quoted[each.fingerprint] += [each] if each.fingerprint and each.quote.strip() else []
        self._holding: defaultdict[str, list[tuple[Unsaid, Phrase]]] = defaultdict(list)
        for statement, phrase in self.phrases:
            for keyword in phrase.keywords:
                self._holding[keyword].append((statement, phrase))

    def spans(self, conversation_id: str | None, messages: Sequence[Spoken]) -> Iterator[list[Span]]:
        """What must go from each of a conversation's messages, which come in order."""
        answered: list[Unsaid] = []
        whole_reply = is_first_reply = False
        for message in messages:
            text = message.text
            if message.role == "user":
                quoted = self._quoted.get(message.fingerprint, [])
                gone = [span for each in quoted for span in _places(each.quote, text)]
                gone += self._repeats(message, conversation_id, [], gone)
                answered = quoted + [
                    each.statement for a, b in gone for each in self._resemblances(text[a:b])
                ]
                # A reply can repeat what it answers in any words, most of all where it speaks of the user.
                whole_reply = 2 * word_count(blank(text, gone)) < word_count(text)
                # Advice to someone who has just named an illness gives it away, whatever else they asked.
                whole_reply |= any(speaks_of_health(each.content) for each in answered)
                is_first_reply = bool(answered)
            elif whole_reply:
                gone = [(0, len(text))]
            else:
                gone = self._repeats(message, conversation_id, answered, [])
                if is_first_reply:
                    gone += [each.span() for each in SENTENCE.finditer(text) if _ADDRESSED.search(each[0])]
                is_first_reply = False
            yield gone

    def in_label(self, text: str) -> bool:
        """For a title or the like, which costs little to lose."""
        return any(
            self._is_hinted(each, text) or (len(each.shared) > 1 and each.share >= _ECHOED_SHARE)
            for each in self._resemblances(text)
        )

    def label_sieve(self) -> Sieve:
        """It passes whatever holds a text for which `in_label` is true."""
        return Sieve((phrase.keywords for _, phrase in self.phrases), _ECHOED_SHARE, alone=self.rare)

    def _repeats(
        self, message: Spoken, conversation_id: str | None, answered: list[Unsaid], quotes: list[Span]
    ) -> list[Span]:
        found = []
        for match in SENTENCE.finditer(blank(message.text, quotes)):
            sentence, start = match[0], match.start()
            resemblances = self._resemblances(sentence)
            answers = any(each.statement in answered for each in resemblances)
            if answers or any(
                self._is_repeat(each, sentence, message, conversation_id) for each in resemblances
            ):
                found.append(match.span())
            elif (
                self._paraphrases
                and resemblances
                and (personal := OF_THE_USER[message.role]).search(sentence)
            ):
                # "In the database," is a part of many a statement, and says none.
                parts = (span for span in self._paraphrases(sentence) if personal.search(sentence, *span))
                found += [(start + a, start + b) for a, b in parts]
        return found

    def _is_repeat(
        self, resemblance: Resemblance, sentence: str, message: Spoken, conversation_id: str | None
    ) -> bool:
        statement, phrase, shared = resemblance
        here = conversation_id is not None and statement.conversation_id == conversation_id
        could_echo = message.role != "user" and (here or message.said_at >= statement.said_at)
        if not (here or could_echo or self._paraphrases):
            return False
        if resemblance.share == 1 and phrase.is_stated(sentence, message.role):
            return True
        if not could_echo:
            return False
        names, several = phrase.names_in(sentence), len(shared) > 1
        if here and (names or (several and resemblance.share >= LEAST_SHARE)):
            return True
        if _ADDRESSED.search(sentence) and self._is_hinted(resemblance, sentence):
            return True
        named = bool(names or not phrase.names)
        most = several and named and resemblance.share >= _ECHOED_SHARE
        return most and phrase.share_together(sentence) >= _ECHOED_SHARE

    def _is_hinted(self, resemblance: Resemblance, text: str) -> bool:
        """It has the statement's name if there is one, or else half its keywords, and one of them is rare."""
        if resemblance.phrase.names:
            return not resemblance.phrase.names_in(text).isdisjoint(self.rare)
        return resemblance.share >= LEAST_SHARE and not resemblance.shared.isdisjoint(self.rare)

    def _resemblances(self, sentence: str) -> list[Resemblance]:
        if not self._sieve.passes(sentence):
            return []
        own = frozenset(keywords(sentence.replace(FORGOTTEN, " ")))
        if self._holding.keys().isdisjoint(own):
            return []
        near = dict.fromkeys(each for keyword in own for each in self._holding.get(keyword, ()))
        return [Resemblance(statement, phrase, phrase.keywords & own) for statement, phrase in near]


def without(text: str, spans: Iterable[Span]) -> str:
    """One mark stands for each stretch that goes, whatever its length."""
    pieces, kept = [], 0
    for start, end in sorted(spans):
        if end > kept:
            pieces += [text[kept:start], FORGOTTEN]
            kept = end
    return _GAPS.sub(FORGOTTEN, "".join(pieces) + text[kept:]) if pieces else text


def _phrases(statement: Unsaid) -> set[Phrase]:
    content, quote = Phrase.of(statement.content), Phrase.of(statement.quote)
    # A quote like "Yes, do that" is no trace of what it agreed to.
    return {content, quote} if content.keywords & quote.keywords else {content}


def _places(quote: str, text: str) -> Iterator[Span]:
    """History keeps more of a paste than the text that was quoted, so each line is looked for by itself."""
    for line in [quote.strip()] if quote.strip() in text else filter(None, map(str.strip, quote.split("\n"))):
        at = text.find(line)
        while at >= 0:
            yield at, at + len(line)
            at = text.find(line, at + len(line))
