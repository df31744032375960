"""A message in pieces for a template, which escapes each: code, emphasis, and the words that were sought."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memline.text.excerpts import search_terms
from memline.text.stop_words import STOP_WORDS
from memline.text.terms import keywords
from memline.text.words import CJK, Span

Look = Literal["plain", "block", "code", "strong", "emphasis"]

_WORD = re.compile(rf"(?=([{CJK}]{{2}}))|([^\W_{CJK}]+)")
_MARKDOWN = re.compile(
    r"""^[ ]{0,8}```[^\n`]{0,40}\n(?P<block>(?s:.*?))(?:\n[ ]{0,8}```\n?|\Z)
    | ^(?P<table>\|.*(?:\n\|.*)+)\n?
    | `(?P<code>[^`\n]{1,300})`
    | \*\*(?P<strong>[^*\n]{1,300})\*\*
    | (?<![\w*/.])\*(?P<emphasis>\w[\w ,'-]{0,80})\*(?![\w*])
    | ^\#{1,4}[ ](?P<heading>.{1,300})$""",
    re.MULTILINE | re.VERBOSE,
)
_LOOKS: dict[str | None, Look] = {
    "block": "block",
    "table": "block",
    "code": "code",
    "strong": "strong",
    "heading": "strong",
    "emphasis": "emphasis",
}


class Stretch(NamedTuple):
    look: Look
    runs: list[tuple[str, bool]]
    """Its text in order, each part with whether it was sought."""


def stretches(text: str, *, markdown: bool = False, query: str = "", quote: str = "") -> list[Stretch]:
    """Only an assistant writes `markdown`. A person's asterisks stay as they were typed."""
    sought = _sought(text, query, quote)
    whole = (0, len(text))
    if not markdown:
        return [Stretch("plain", list(_runs(text, whole, sought)))]
    return [Stretch(look, list(_runs(text, span, sought))) for look, span in _looks(text, whole, "plain")]


def _looks(text: str, span: Span, around: Look) -> Iterator[tuple[Look, Span]]:
    done, end = span
    for match in _MARKDOWN.finditer(text, done, end):
        yield around, (done, match.start())
        look, inner = _LOOKS[match.lastgroup], match.span(match.lastgroup or 0)
        yield from _looks(text, inner, look) if look == "strong" else [(look, inner)]
        done = match.end()
    yield around, (done, end)


def _sought(text: str, query: str, quote: str) -> list[Span]:
    if quote and (start := text.find(quote)) >= 0:
        return [(start, start + len(quote))]
    if not (terms := set(search_terms(query)) - STOP_WORDS):
        return []
    words = (match.span(match.lastindex or 0) for match in _WORD.finditer(text))
    return [(start, end) for start, end in words if terms.intersection(keywords(text[start:end])[-1:])]


def _runs(text: str, span: Span, sought: list[Span]) -> Iterator[tuple[str, bool]]:
    done, end = span
    for first, last in sought:
        if (first := max(first, done)) < (last := min(last, end)):
            yield text[done:first], False
            yield text[first:last], True
            done = last
    yield text[done:end], False
