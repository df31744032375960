"""A message's sentences as the words that the tagger reads together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memline.backends.local.sentences import Sentence
from memline.text.words import has_cjk

_MOST_WORDS = 70
_WORD = re.compile(r"\S+")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int = 0
    sentence: Sentence | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


# The model's vocabulary has no line break.
_LINE_BREAK = Word("[SEP]")


def is_latin(text: str) -> bool:
    letters = [each for each in text if each.isalpha()]
    return not has_cjk(text) and sum(each.isascii() for each in letters) > 0.9 * len(letters)


def windows(sentences: Sequence[Sentence]) -> Iterator[list[Word]]:
    """Runs of whole sentences. They are of about equal length, so that none lacks context."""
    worded = [
        [Word(word[0], each.start + word.start(), each) for word in _WORD.finditer(each.text)]
        for each in sentences
    ]
    total = sum(map(len, worded))
    share = total / -(-total // _MOST_WORDS) if total else 0
    window: list[Word] = []
    for at, words in enumerate(worded):
        if window and len(window) + len(words) / 2 > share + 4:
            yield window
            window = []
        if window and sentences[at].line != sentences[at - 1].line:
            window.append(_LINE_BREAK)
        window += words
    if window:
        yield window
