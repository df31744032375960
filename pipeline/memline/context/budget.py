"""Choosing the lines that fit."""

from collections.abc import Container, Iterable

from memline.context.layout import Layout
from memline.context.lines import Line, Section
from memline.context.phrases import CHINESE, ENGLISH
from memline.context.result import Context

PROFILE_SHARE = 0.25
# In an overview, hand-offs also get whatever room the memories leave.
HANDOFF_SHARE = 0.35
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
        if line.queue in closed or not _is_wanted(line, taken, covered):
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


def within_share(lines: Iterable[Line], tokens: int, layout: Layout) -> list[Line]:
    """Those that fit in so many tokens, and the first in any case.

    What a conversation has already seen counts too, so that lesser lines do not follow it turn by turn.
    """
    taken: list[Line] = []
    for line in lines:
        # A later line can still change the block's language.
        if not taken or all(
            layout.section_tokens([*taken, line], each) <= tokens for each in (ENGLISH, CHINESE)
        ):
            taken.append(line)
    return taken


def _is_wanted(line: Line, taken: list[Line], covered: set[str]) -> bool:
    if line.section is Section.PINNED_AGAIN:
        return line.memory_id in covered
    if line.memory_id in covered:
        return False
    # The same words can be a user-wide memory and a project's.
    return not (line.memory_id and any(_says_the_same(line, each) for each in taken if each.memory_id))


def _says_the_same(line: Line, other: Line) -> bool:
    same_place = not (line.project and other.project) or line.project == other.project
    return same_place and line.text.casefold().rstrip(".。") == other.text.casefold().rstrip(".。")
