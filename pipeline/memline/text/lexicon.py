"""Finding the entries of `lexicon.toml` among a statement's words."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from memline.text.words import has_cjk, tokens

LEXICON = Path(__file__).with_suffix(".toml")
_LONGEST_NAME = 4

Section = Literal["relatives", "acquaintances", "rivals", "topics", "cues", "asides"]


class Mention(NamedTuple):
    kind: str
    entry: str
    start: int
    end: int


def words_of(text: str) -> tuple[str, ...]:
    """Folded and in order. Each CJK character is a word."""
    return tuple(word for token in tokens(text) for word in (token if has_cjk(token) else [token]))


def mentions(section: Section, words: Sequence[str]) -> Iterator[Mention]:
    """In order. The longest name wins, so that 表哥 is not also 哥."""
    names = _names(section)
    start = 0
    while start < len(words):
        for end in range(min(start + _LONGEST_NAME, len(words)), start, -1):
            *opening, last = words[start:end]
            if found := names.get((*opening, last)) or names.get((*opening, last.removesuffix("s"))):
                yield Mention(*found, start, end)
                start = end
                break
        else:
            start += 1


def kindred(text: str) -> set[str]:
    """Other words for the sides of life that it speaks of, and the rivals of the products that it names."""
    words = words_of(text)
    sections: tuple[Section, ...] = ("rivals", "topics")
    return {
        name for each in sections for found in mentions(each, words) for name in _by_kind(each)[found.kind]
    }


@cache
def _listed() -> dict[str, dict[str, str]]:
    return tomllib.loads(LEXICON.read_text("utf-8"))


@cache
def _by_kind(section: Section) -> dict[str, list[str]]:
    listed = _listed()[section]
    return {kind: [name.strip() for name in re.split("[,=]", entries)] for kind, entries in listed.items()}


@cache
def _names(section: Section) -> dict[tuple[str, ...], tuple[str, str]]:
    return {
        words_of(name): (kind, entry.partition("=")[0].strip())
        for kind, entries in _listed()[section].items()
        for entry in entries.split(",")
        for name in entry.split("=")
    }
