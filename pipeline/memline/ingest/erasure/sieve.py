"""Ruling texts out by their letters, which is many times quicker than finding their keywords."""

import re
from collections.abc import Collection, Iterable

from memline.text.words import fold

# All that the stemmer ever writes in place of a word's own letters: `dying` is `die`, and `happy` is `happi`.
_REWRITTEN = re.compile(r"(?<=.)l?[eiy]{0,2}$")
# Looking for more than this would take longer than it saves.
_MOST_KEYWORDS = 64


class Sieve:
    def __init__(self, phrases: Iterable[frozenset[str]], share: float, alone: Collection[str] = ()) -> None:
        """It passes a text with this share of a phrase's keywords, or with one that counts `alone`."""
        self._phrases = set(filter(None, phrases))
        self._share = share
        self._alone = alone
        keywords = {keyword for phrase in self._phrases for keyword in phrase}
        self._roots = [(keyword, _REWRITTEN.sub("", keyword, count=1)) for keyword in keywords]

    def passes(self, text: str) -> bool:
        """It may pass others too."""
        if len(self._roots) > _MOST_KEYWORDS:
            return True
        folded = fold(text)
        if not (found := {keyword for keyword, root in self._roots if root in folded}):
            return False
        enough = any(len(found & phrase) / len(phrase) >= self._share for phrase in self._phrases)
        return enough or not found.isdisjoint(self._alone)
