"""Cutting a message into excerpts, and the terms and text by which each is found.

Spans and terms are stored, so a change to how they are made reaches only messages that come after it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memline.text.terms import keywords
from memline.text.words import Span, word_count

_EXCERPT_WORDS = 40
_SENTENCE = re.compile(r"\S.{0,600}?(?:[。！？]+|[.!?]+(?=\s)|$)|\S.{0,600}", re.MULTILINE)
_IDENTIFIER_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=[A-Z])(?=[A-Z][a-z])")


class Cut(NamedTuple):
    start: int
    end: int
    weight: float
    """How likely it is to be worth reading. With 0 it gets no vector."""


def cut(text: str, role: str) -> Iterator[Cut]:
    """Runs of whole sentences, in order."""
    run: list[Span] = []
    words = 0
    for sentence in _SENTENCE.finditer(text):
        run.append(sentence.span())
        words += word_count(sentence[0])
        if words >= _EXCERPT_WORDS:
            yield Cut(run[0][0], run[-1][1], 1)
            run, words = [], 0
    if run:
        yield Cut(run[0][0], run[-1][1], 1)


def search_terms(text: str) -> list[str]:
    """Each once. They must include `keywords(text)`, by which forgetting finds an echo."""
    return keywords(f"{text} {_IDENTIFIER_JOINT.sub(' ', text)}")


def embedded_text(message: str, start: int, end: int, title: str | None) -> str:
    """What an excerpt's vector is made from."""
    return message[start:end]
