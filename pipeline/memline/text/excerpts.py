"""Cutting a message into excerpts, and the terms and text by which each is found.

Spans and terms are stored, so a change to how they are made reaches only messages that come after it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memline.text.terms import keywords
from memline.text.words import CJK, Span, word_count

# An excerpt takes no further sentence that would bring it past this, unless it is still a fragment.
_EXCERPT_WORDS = 45
_FRAGMENT_WORDS = 10
# From here on it ends with its paragraph.
_ENOUGH_WORDS = 25
_HEADING_WORDS = 25
_SENTENCE_WORDS = 90
_SENTENCE_CHARACTERS = 800
# What an announcement may say besides (`Tests pass. Let me commit.`) and still be no more than that.
_ASIDE_WORDS = 6
_CODE_WEIGHT = 0.5

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_FENCE = re.compile(r"```|~~~")
_HEADING = re.compile(r"#{1,6}\s+\S|\*\*[^*]{1,80}\*\*:?$")
_STOP = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[MD]r)(?<!\bMs)(?<!\bMrs)(?<!^\d)(?<!^\d\d)(?<![.!?])"
    rf"[.!?]++[\"”’')*]*+\s+|[。！？]++[”」）]*+\s*|[!?](?=[{CJK}])"
)
_CLAUSE_END = re.compile(r"[,;:—]\s+|[，；：、]")
_ANNOUNCEMENT = re.compile(
    r"(?:(?:ok(?:ay)?|good|great|perfect|now|next|first|then|also|so|and|finally)\b[,.!]?\s*){0,3}"
    r"(?:let me|let's|i'll|i will|i need to|i'm going to)\b"
    r"|now\b(?!.*\b(?:is|are|was|were)\b)|(?:好的，|现在|首先，?|接下来，?)?(?:让我|我来|我先)",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[`*|]+|(?<!\w)#+|-{3,}")
_IDENTIFIER_JOINT = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d)|(?<=\d)(?=[A-Z][a-z])"
)
_COMPOUND = re.compile(r"(?<![A-Za-z\d])[A-Za-z][A-Za-z\d]{0,40}+(?:(?:_|-(?=\d))[A-Za-z\d]{1,40}+){1,8}")


class Cut(NamedTuple):
    start: int
    end: int
    weight: float
    """How likely it is to be worth reading. With 0 it gets no vector."""


class _Piece(NamedTuple):
    """A sentence, a heading or a line of code."""

    start: int
    end: int
    words: int
    heading: bool = False
    code: bool = False
    opens_paragraph: bool = False


def cut(text: str, role: str) -> Iterator[Cut]:
    """Runs of whole sentences, in order. A heading stays with what follows it."""
    run: list[_Piece] = []
    for piece in _pieces(text):
        if run and not _continues(run, piece):
            yield Cut(run[0].start, run[-1].end, _weight(text, run, role))
            run = []
        run.append(piece)
    if run:
        yield Cut(run[0].start, run[-1].end, _weight(text, run, role))


def search_terms(text: str) -> list[str]:
    """Each once. They include `keywords(text)`, by which forgetting finds an echo.

    An identifier counts both whole and by its parts, so `user_balance` and `UserBalance` find each other.
    """
    joined = (re.sub("[_-]", "", each) for each in _COMPOUND.findall(text))
    return keywords(" ".join([text, _IDENTIFIER_JOINT.sub(" ", text), *joined]))


def without_markup(text: str) -> str:
    """What a model reads: Markdown's signs would only cost it tokens."""
    return " ".join(_MARKUP.sub(" ", text).split()) or text


def without_last_announcements(text: str) -> str:
    """An assistant's words, less the `Let me fix that.` at their end."""
    said = [each for each in _pieces(text) if not _ANNOUNCEMENT.match(text, each.start, each.end)]
    return text[: said[-1].end] if said else text


def _continues(run: list[_Piece], piece: _Piece) -> bool:
    held = sum(each.words for each in run)
    if piece.end - run[0].start > 2 * _SENTENCE_CHARACTERS:
        return False
    if held < _EXCERPT_WORDS and all(each.heading for each in run):
        return True
    if piece.heading:
        return False
    if held < _FRAGMENT_WORDS or not piece.words:
        return True
    return held + piece.words <= _EXCERPT_WORDS and not (piece.opens_paragraph and held >= _ENOUGH_WORDS)


def _weight(text: str, run: list[_Piece], role: str) -> float:
    """Code counts less than prose, and an assistant's `Let me look at the tests.` counts nothing."""
    words = sum(each.words for each in run)
    if role == "assistant":
        said = sum(each.words for each in run if not _ANNOUNCEMENT.match(text, each.start, each.end))
        if said < words and said <= _ASIDE_WORDS:
            return 0
    return _CODE_WEIGHT if 2 * sum(each.words for each in run if each.code) > words else 1


def _pieces(text: str) -> Iterator[_Piece]:
    in_code, last_end = False, 0
    for match in _LINE.finditer(text):
        line, words = match[0], word_count(match[0])
        opens = not in_code and text.count("\n", last_end, match.start()) > 1
        last_end = match.end()
        if words <= _HEADING_WORDS and len(line) <= _SENTENCE_CHARACTERS:
            if _FENCE.match(line):
                in_code ^= len(_FENCE.findall(line)) % 2 == 1
                yield _Piece(*match.span(), words - 1, code=True)
                continue
            if not in_code and _HEADING.match(line):
                yield _Piece(*match.span(), words, heading=True)
                continue
        stops = [] if in_code else [stop.end() for stop in _STOP.finditer(line)]
        for sentence in zip([0, *stops], [*stops, len(line)], strict=True):
            for start, end in _bounded(line, *sentence):
                span = match.start() + start, match.start() + end
                size = word_count(line[start:end])
                yield _Piece(*span, size, code=in_code, opens_paragraph=opens and not start)


def _bounded(line: str, start: int, end: int) -> Iterator[Span]:
    """Cut a sentence that has no end in sight: at a clause if there is one, else at a space."""
    while start < end:
        part = line[start : min(end, start + _SENTENCE_CHARACTERS)]
        while word_count(part) > _SENTENCE_WORDS:
            part = part[: len(part) * 3 // 4]
        if start + len(part) < end:
            clauses = [each.end() for each in _CLAUSE_END.finditer(part, len(part) // 3)]
            part = part[: clauses[-1] if clauses else part.rfind(" ", len(part) // 2) + 1 or None]
        if part.strip():
            yield start + len(part) - len(part.lstrip()), start + len(part.rstrip())
        start += len(part)
