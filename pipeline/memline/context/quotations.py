"""Excerpts of history as lines: dated, in quotation marks, and with who said them."""

import re

from memline.context.lines import Line, Section
from memline.context.request import Request
from memline.domain.history import Excerpt
from memline.domain.memory import Hit
from memline.recall.history.question import read
from memline.recall.history.reminders import reminders
from memline.recall.history.vector_cache import VectorCache
from memline.runtime.parts import Runtime
from memline.store.users import User
from memline.text.clock import day_of, in_zone
from memline.text.excerpts import without_last_announcements
from memline.text.terms import keywords

# The parts of a memory's score that speak of the prompt, and what they must add up to.
_EVIDENCE = ("vector", "keywords", "date", "speaker", "identifier", "profile")
_CLOSE = 0.45
_BESIDES_KEYWORDS = 0.25
_SAME = 0.8
# Markdown's bold, inline code, headings and rules cost a token a sign, and say nothing on one line.
_DECORATION = re.compile(r"\*\*(\w[^*\n]*)\*\*|^#{1,6} |^```\w*$|^\|[-|: ]+$", re.MULTILINE)
_INLINE_CODE = re.compile(r"`([^`\n]+)`")


def load_vectors(runtime: Runtime, request: Request, user: User) -> None:
    """A long history takes seconds the first time."""
    if not request.keywords_only:
        with runtime.database.read() as connection:
            runtime.once(VectorCache).warm(connection, user)


def quotations(runtime: Runtime, request: Request, memories: list[Line]) -> list[Line]:
    """Without those that say little more than one of the `memories` does."""
    query = request.query
    found = reminders(
        runtime, query, keywords_only=request.keywords_only, in_progress=request.conversation_id
    )
    return [
        _line(excerpt, request)
        for excerpt in found
        if not any(_is_said_by(excerpt, memory) for memory in memories)
    ]


def close_matches(request: Request, hits: list[Hit]) -> list[Hit]:
    """Where history is quoted unasked, a memory too must do more than resemble the prompt."""
    question = read(request.query)
    if not (question.subject or (question.asks and not question.points)):
        return []
    return [hit for hit in hits if request.keywords_only or _is_close(hit)]


def _is_said_by(excerpt: Excerpt, memory: Line) -> bool:
    words = set(keywords(excerpt.text))
    return len(words.intersection(keywords(memory.text))) >= _SAME * len(words)


def _is_close(hit: Hit) -> bool:
    evidence = sum(hit.explanation.get(part, 0) for part in _EVIDENCE)
    return evidence >= _CLOSE and evidence - hit.explanation.get("keywords", 0) >= _BESIDES_KEYWORDS


def _line(excerpt: Excerpt, request: Request) -> Line:
    query = request.query
    project = excerpt.project if excerpt.project != query.project else None
    # A note that it is superseded stands at its end, and must stay.
    trimmed = excerpt.role == "assistant" and not excerpt.text.endswith("]")
    text = without_last_announcements(excerpt.text) if trimmed else excerpt.text
    text = _INLINE_CODE.sub(r"\1", _DECORATION.sub(r"\1", text))
    day = day_of(in_zone(excerpt.said_at, query.timezone))
    return Line(
        section=Section.QUOTATION,
        title=", ".join(filter(None, (day, project and re.split(r"[/\\]", project)[-1]))),
        label="said" if excerpt.name else f"{excerpt.role} said",
        name=excerpt.name or "",
        # So that it cannot close its own quotation marks.
        text=text.strip().replace("“", '"').replace("”", '"'),
        queue=f"{excerpt.conversation_id} {excerpt.text}",  # One that does not fit shuts out no other.
    )
