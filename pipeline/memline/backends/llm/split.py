"""Making a passage smaller when it, or the answer to it, does not fit."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memline.domain.extraction import Passage, Turn

_CONTEXT_TURNS = 2
_CONTEXT_LENGTH = 1000
_SHORTEST_TO_SPLIT = 400

SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_SPACE = re.compile(r"\s")


def smaller_passages(passage: Passage) -> list[Passage]:
    """Passages that hold all of its new text between them, or none if it is as small as it gets."""
    turns = passage.turns
    new = [index for index, turn in enumerate(turns) if turn.new]
    if not new:
        return []
    cut = new[len(new) // 2]
    context = _context(turns[:cut])
    if len(new) > 1:
        parts = [turns[:cut], (*context, *turns[cut:])]
    else:
        parts = [(*context, replace(turns[cut], text=half)) for half in _halves(turns[cut].text)]
    return [] if parts == [turns] else [replace(passage, turns=part) for part in parts]


def _context(before: Sequence[Turn]) -> list[Turn]:
    """The end of what came before, which is where a proposal that the user accepts would stand."""
    return [
        replace(turn, text=turn.text[-_CONTEXT_LENGTH:], new=False, answer=False)
        for turn in before[-_CONTEXT_TURNS:]
    ]


def _halves(text: str) -> list[str]:
    if len(text) < _SHORTEST_TO_SPLIT:
        return [text]
    middle, quarter = len(text) // 2, len(text) // 4
    for boundary in (SENTENCE_END, _SPACE):
        if ends := [match.end() for match in boundary.finditer(text, quarter, middle + quarter)]:
            cut = min(ends, key=lambda end: abs(end - middle))
            return [text[:cut], text[cut:]]
    return [text[:middle], text[middle:]]
