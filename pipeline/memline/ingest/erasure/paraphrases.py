"""Recognising a forgotten statement in other words, by meaning.

No judge is asked: it may be away, and what is being forgotten must not be sent anywhere. Similarity
cannot tell a paraphrase from another value for the same thing, so only the plain cases count as one.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from memline.errors import UnavailableError
from memline.ingest.erasure.sieve import Sieve
from memline.text.negation import denies
from memline.text.telling_words import telling_keywords
from memline.text.words import SENTENCE, Span

if TYPE_CHECKING:
    from memline.models.embedder import Embedder

# Cosines: for text that adds no keyword to the statement, for any text, and for text that is in doubt.
_SAYS_PART, _SAYS_THE_SAME, _MAY_SAY_IT = 0.55, 0.85, 0.5
# A whole backfill can be waiting. What lies past this many sentences and clauses is in doubt.
_MOST_COMPARED = 4000
_CLAUSE = re.compile(r"\S.*?(?:[。！？；，]+|[.!?;,:]+(?=\s)|(?= (?:and|but|so|because) )|$)", re.MULTILINE)
_NAME_OR_NUMBER = re.compile(r"(?<=\w )[A-Z]\w+|\d+")


class Paraphrases:
    def __init__(self, embedder: "Embedder", statements: Iterable[str]) -> None:
        self._embedder = embedder
        self._statements = {each: frozenset(telling_keywords(each)) for each in statements}
        self._keywords = frozenset[str]().union(*self._statements.values())
        self._sieve = Sieve(self._statements.values(), share=0)
        self._cosines: dict[str, list[float]] = {}
        self._room = _MOST_COMPARED

    def prepare(self, texts: Iterable[str]) -> None:
        """Do the slow part ahead, so that it need not be done under the user's lock."""
        parts = dict.fromkeys(text[a:b] for text in texts for a, b in _parts(text))
        self._compare(sorted(parts, key=lambda part: not self._shares_a_keyword(part)))

    def spans_in(self, text: str) -> list[Span]:
        """The sentences and clauses that say a statement, or a part of one, and nothing else."""
        parts = _parts(text)
        self._compare(text[a:b] for a, b in parts)
        return [(a, b) for a, b in parts if self._says_one(text[a:b])]

    def parts_in(self, text: str) -> list[Span]:
        """A cheap `spans_in`, for history: only what has no keywords but a statement's."""
        return [(a, b) for a, b in _parts(text) if self.is_part_of_one(text[a:b])]

    def is_part_of_one(self, text: str) -> bool:
        """Cheap enough to ask of every stored memory, since few get as far as the model."""
        if text in self._statements:
            return True
        if not self._sieve.passes(text):
            return False
        own = frozenset(telling_keywords(text))
        if not (own and own <= self._keywords and any(own <= each for each in self._statements.values())):
            return False
        self._compare([text])
        return self._says_one(text)

    def denied_by(self, text: str) -> bool:
        """Whether its closest clause says the opposite, as `I am no longer a vegetarian` does."""
        matches = [
            (len(set(telling_keywords(ours)) & set(telling_keywords(theirs))), denies(ours) == denies(theirs))
            for statement in self._statements
            for ours in _CLAUSE.findall(statement)
            for theirs in _CLAUSE.findall(text)
        ]
        shared, agrees = max(matches, default=(0, True))
        return bool(shared) and not agrees

    def may_be_in(self, text: str) -> bool:
        parts = [text[a:b] for a, b in _parts(text)]
        self._compare(parts)
        return self._shares_a_keyword(text) or any(
            max(self._cosines.get(part, [1])) >= _MAY_SAY_IT for part in parts
        )

    def _shares_a_keyword(self, text: str) -> bool:
        return not self._keywords.isdisjoint(telling_keywords(text))

    def _says_one(self, text: str) -> bool:
        own = frozenset(telling_keywords(text))
        particulars = frozenset(telling_keywords(" ".join(_NAME_OR_NUMBER.findall(text))))
        return any(
            # Words that were swapped for others may be a new value, however alike the two read.
            (cosine >= _SAYS_THE_SAME and particulars <= keywords and not _swapped(own, keywords))
            or (cosine >= _SAYS_PART and bool(own) and own <= keywords)
            for keywords, cosine in zip(self._statements.values(), self._cosines.get(text, ()), strict=False)
        )

    def _compare(self, texts: Iterable[str]) -> None:
        if not (new := [text for text in dict.fromkeys(texts) if text not in self._cosines][: self._room]):
            return
        self._room -= len(new)
        try:
            cosines = self._embedder.embed(new) @ self._embedder.embed(list(self._statements)).T
        except UnavailableError:
            self._room = 0  # Forgetting must work without the model. All that waits is then in doubt.
        else:
            self._cosines.update(zip(new, cosines.tolist(), strict=True))


def _swapped(own: frozenset[str], theirs: frozenset[str]) -> bool:
    return bool(own & theirs and own - theirs and theirs - own)


def _parts(text: str) -> list[Span]:
    return sorted({match.span() for pattern in (SENTENCE, _CLAUSE) for match in pattern.finditer(text)})
