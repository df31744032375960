"""Names of entities and documents: which can be stored, and when a question mentions one."""

import re

from memline.errors import InvalidInputError, LimitError
from memline.text.redaction import redact
from memline.text.terms import keywords
from memline.text.words import has_cjk, normalise, storable, tokens

MAX_NAME_CHARACTERS = 200

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ACRONYM = re.compile("[A-Z]{1,3}")
_LATIN_WORD = re.compile("[A-Za-z]+")


def readable(text: str) -> str:
    """Without the colour codes and hard spaces that copying from a terminal or a page leaves."""
    return _COLOUR.sub("", storable(text)).replace("\xa0", " ")


def stored_name(name: str) -> str:
    if len(name) > MAX_NAME_CHARACTERS:
        raise LimitError(f"a name is limited to {MAX_NAME_CHARACTERS} characters")
    name = " ".join(redact(readable(name)).split())
    if not normalise(name):
        raise InvalidInputError("the name is empty")
    return name


def phrase(text: str) -> str:
    """Stems and single CJK characters, each between spaces, so that `in` finds whole words only."""
    words = (word for token in tokens(text) for word in (token if has_cjk(token) else keywords(token)))
    return f" {' '.join(words)} "


class Mentions:
    def __init__(self, question: str) -> None:
        self._phrase = phrase(question)
        self._words = set(_LATIN_WORD.findall(question))

    def of(self, name: str, its_phrase: str) -> bool:
        """A short acronym counts only in capitals, or `IT` would be found in most questions."""
        if its_phrase.isspace() or its_phrase not in self._phrase:
            return False
        return name in self._words or not _ACRONYM.fullmatch(name)
