"""Choosing the lines that fit."""

from collections.abc import Container, Iterable

from memline.context.layout import Layout
from memline.context.lines import Line, Section
from memline.context.phrases import CHINESE, ENGLISH
from memline.context.result import Context

ANCHOR_TOKENS = 150
# The share of its token limit past which a request gets no memory.
FULLEST_REQUEST = 0.92
# A line longer than this is passed over when it does not fit, so that it cannot shut out all the rest.
LONG_LINE_TOKENS = 200


def fit(lines: Iterable[Line], budget: int, layout: Layout, exclude: Container[str] = ()) -> Context:
    """Take lines, most important first. What is measured is the finished text, frame and all."""
    taken: list[Line] = []
    context = Context()
    covered: set[str] = set()
    closed: set[str] = set()
    for line in lines:
        if line.id in exclude:
            covered |= line.stands_for
            continue
        if line.queue in closed or not _is_wanted(line, taken, covered, layout):
            continue
        longer = layout.context([*taken, line])
        if longer.tokens <= budget:
            context = longer
            taken.append(line)
            covered |= line.stands_for | ({line.memory_id} if line.memory_id else set())
        elif line.memory_id is None or layout.tokens(line.text) <= LONG_LINE_TOKENS:
            if line.section is Section.PINNED:
                break
            closed.add(line.queue)
    return context


def _is_wanted(line: Line, taken: list[Line], covered: set[str], layout: Layout) -> bool:
    if line.section is Section.PINNED_AGAIN:
        return line.memory_id in covered
    if line.memory_id in covered:
        return False
    if line.section is Section.ANCHOR:
        anchor = [each for each in (*taken, line) if each.section is Section.ANCHOR]
        # A later line can still change the block's language.
        return all(layout.section_tokens(anchor, each) <= ANCHOR_TOKENS for each in (ENGLISH, CHINESE))
    return True
