"""How much of a statement a sentence has, going by words alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from memline.text.telling_words import is_distinctive, telling_keywords
from memline.text.terms import keywords
from memline.text.words import CJK, has_cjk

_NAME_OR_NUMBER = re.compile(rf"(?:(?<=[\w,] )|(?<=[{CJK}]))[A-Z][^\W{CJK}]+|\d{{3,}}")
_MAYBE_A_NAME = re.compile(rf"(?<![a-z])[A-Z][^\W{CJK}]+|\d{{3,}}")
_UNIT = re.compile(rf"[{CJK}]|[^\W{CJK}]+")
_FRAMING = frozenset(keywords("user prefer decide 用户"))
# A repeat may be this many words longer than the statement.
_SLACK = 3

OF_THE_USER = {
    "user": re.compile(r"\b(?:i|my|we|our)\b|我", re.IGNORECASE),
    "assistant": re.compile(r"\byour?\b|[你您]", re.IGNORECASE),
}
"""How each side refers to the user."""


@dataclass(frozen=True, slots=True)
class Phrase:
    keywords: frozenset[str]
    """Without everyday words, unless it has no others."""
    all_keywords: frozenset[str]
    names: frozenset[str]
    """Those of its keywords that are names or numbers."""
    length: int

    @classmethod
    def of(cls, text: str) -> Self:
        telling = telling_keywords(text)
        # Nearly any Chinese sentence shares a single character with another.
        words = [each for each in telling if len(each) > 1 or not has_cjk(each)] or telling
        own = frozenset(filter(is_distinctive, words)) - _FRAMING or frozenset(words)
        return cls(own, frozenset(words), own & _found(_NAME_OR_NUMBER, text), len(_UNIT.findall(text)))

    def names_in(self, sentence: str) -> frozenset[str]:
        return self.names & _found(_MAYBE_A_NAME, sentence) if self.names else self.names

    def is_stated(self, sentence: str, role: str) -> bool:
        """All its keywords are there, close together. A lone keyword must be said of the user."""
        if len(self.keywords) > 1:
            return self.share_together(sentence) == 1
        return (role == "user" or self.names_in(sentence) == self.names) and any(
            OF_THE_USER[role].search(stretch) and self.all_keywords <= set(keywords(stretch))
            for stretch in self._stretches(sentence)
        )

    def share_together(self, sentence: str) -> float:
        """The most of its keywords in a stretch of about its own length."""
        shared = (len(self.keywords.intersection(keywords(each))) for each in self._stretches(sentence))
        return max(shared, default=0) / len(self.keywords)

    def _stretches(self, sentence: str) -> Iterator[str]:
        units = [unit.span() for unit in _UNIT.finditer(sentence)]
        width = min(self.length + _SLACK, len(units))
        return (sentence[first[0] : last[1]] for first, last in zip(units, units[width - 1 :], strict=False))


def _found(pattern: re.Pattern[str], text: str) -> frozenset[str]:
    return frozenset(keywords(" ".join(pattern.findall(text))))
