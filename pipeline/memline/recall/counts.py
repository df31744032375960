"""Questions that ask how many, and the memories that say."""

import re

from memline.text.lexicon import words_of
from memline.text.numbers import numbers_in
from memline.text.telling_words import telling_keywords
from memline.text.words import fold

_HOW_MANY = re.compile(r"\b(?:how many|number of)((?: \w+){1,2})|(?:多少|几)(\w{1,3})")
# Room for an adjective or a measure word: `three laying hens`, `三只鸡`.
_WORDS_AFTER_A_NUMBER = 2


def things_counted(question: str) -> frozenset[str]:
    """The keywords of what it asks the number of."""
    found = _HOW_MANY.search(fold(question))
    return frozenset(telling_keywords(found[1] or found[2]) if found else ())


def gives_a_count(text: str, things: frozenset[str]) -> bool:
    words = words_of(text)
    after = (" ".join(words[end : end + _WORDS_AFTER_A_NUMBER]) for _, _, end in numbers_in(words))
    return any(things.intersection(telling_keywords(each)) for each in after)
