"""Recognising forgotten text where it is repeated or quoted."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from memline.domain.events import MAX_EVENT_BYTES
from memline.domain.records import Record, Saying
from memline.ingest.erasure.paraphrases import Paraphrases
from memline.ingest.erasure.sieve import Sieve
from memline.text.telling_words import telling_keywords
from memline.text.terms import keywords
from memline.text.words import SENTENCE, Span

# An echo, such as a judge's reason or an assistant's reply, rewords what it repeats.
_ECHOED_SHARE = 0.6

Forgotten = list[tuple[Record, list[Saying]]]
"""Records, each with those of its sayings that are to go."""


class Traces:
    """What some sayings leave behind. Make it before they are erased."""

    def __init__(self, forgotten: Forgotten, paraphrases: Paraphrases | None = None) -> None:
        self.forgotten = forgotten
        self.paraphrases = paraphrases
        """None when a conversation or project is forgotten: what the user said elsewhere then stands."""
        self.spans: defaultdict[str | None, list[Span]] = defaultdict(list)
        """What was quoted, by the fingerprint of its message."""
        self.places: set[tuple[str | None, int]] = set()
        """The conversation and position of each quoted message."""
        self.digests: set[str] = set()
        phrases: set[frozenset[str]] = set()
        for record, sayings in forgotten:
            gone = {saying.id for saying in sayings}
            kept = {saying.wording_id for saying in record.sayings.values() if saying.id not in gone}
            for saying in sayings:
                if saying.conversation_id:
                    self.spans[saying.fingerprint].append((saying.start, saying.end))
                    self.places.add((saying.conversation_id, saying.position))
                if saying.wording_id not in kept:
                    wording = record.wordings[saying.wording_id]
                    self.digests.update(filter(None, [wording.digest]))
                    content, quote = (frozenset(telling_keywords(t)) for t in (wording.content, saying.quote))
                    # A quote like "Yes, do that" is no trace of what it agreed to.
                    phrases |= {content, quote} if content & quote else {content}
        self._sieve = Sieve(phrases, _ECHOED_SHARE)
        self._holding: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
        for phrase in phrases:
            for keyword in phrase:
                self._holding[keyword].append(phrase)

    def add_messages(self, fingerprints: Iterable[str], places: Iterable[tuple[str, int]]) -> None:
        """These go whole, whether or not a memory quotes them."""
        for fingerprint in fingerprints:
            self.spans[fingerprint].append((0, MAX_EVENT_BYTES))
        self.places.update(places)

    def echoed_in(self, text: str | None) -> bool:
        """Whether it has most of a forgotten statement's words. For text that costs little to lose."""
        return self._share(text) >= _ECHOED_SHARE

    def stated_in(self, text: str | None) -> bool:
        """Whether it has all the words of a statement that is to go wherever it was said."""
        return self.paraphrases is not None and self._share(text) == 1

    def reworded_in(self, text: str) -> list[Span]:
        return self.paraphrases.spans_in(text) if self.paraphrases else []

    def may_be_in(self, texts: Iterable[str]) -> bool:
        return self.paraphrases is not None and any(map(self.paraphrases.may_be_in, texts))

    def sentences_in(self, text: str) -> list[Span]:
        if not self.stated_in(text):
            return []
        return [match.span() for match in SENTENCE.finditer(text) if self.stated_in(match[0])]

    def quoted_in(self, fingerprint: str | None, start: int, end: int) -> list[Span]:
        """The forgotten parts of a quote, counted from its own start."""
        spans: Iterable[Span] = self.spans.get(fingerprint, ())
        return [(max(a, start) - start, min(b, end) - start) for a, b in spans if a < end and start < b]

    def _share(self, text: str | None) -> float:
        """What is too little for an echo may count as nothing."""
        if not text or not self._holding or not self._sieve.passes(text):
            return 0
        found = Counter(phrase for keyword in keywords(text) for phrase in self._holding.get(keyword, ()))
        return max((count / len(phrase) for phrase, count in found.items()), default=0)
