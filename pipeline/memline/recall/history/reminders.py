"""The excerpts that are worth putting before a model unasked. Most prompts have none.

No reranker is used, because this stands between a person's prompt and its answer.
"""

import numpy as np

from memline.domain.history import Bounds, Excerpt
from memline.recall.history.candidates import rarity
from memline.recall.history.outdated import marked
from memline.recall.history.question import Question, read
from memline.recall.history.shortlist import Shortlist, shortlist
from memline.recall.query import Query
from memline.runtime.parts import Runtime

_SHORTLIST = 24
_MOST = 6
# How many words must say what a prompt is about. A short order, such as `rename this`, needs no past.
_SUBJECT_OF_A_QUESTION = 2
_SUBJECT_OF_AN_ORDER = 4
# The best excerpt's score, and how far behind it the others may be.
_STRONG = 19.0
_STRONG_BY_KEYWORDS = 20.0
_BEHIND = 3.0
# If this share of a prompt's words, by their worth, was never said, it is about something new.
_NEW = 0.5
_RARE = 12


def reminders(
    runtime: Runtime, query: Query, *, keywords_only: bool, in_progress: str | None
) -> list[Excerpt]:
    """Best first, and none from the conversation `in_progress`, which the model has before it."""
    question = read(query)
    if not _has_a_subject(question):
        return []
    bounds = Bounds(project=query.project)
    listed = shortlist(
        runtime,
        query.user,
        question,
        bounds,
        length=_SHORTLIST,
        keywords_only=keywords_only,
        but_not=in_progress,
    )
    if listed is None:
        return []
    rows = [row for row in listed.best() if listed.found.weights[row]]
    chosen = dict.fromkeys([*_strong(listed, rows), *_naming_something_rare(listed, rows, question)])
    return marked(runtime, query.user, [listed.excerpts[row] for row in chosen][:_MOST])


def _has_a_subject(question: Question) -> bool:
    if question.points:
        return question.subject >= _SUBJECT_OF_AN_ORDER
    least = _SUBJECT_OF_A_QUESTION if question.asks else _SUBJECT_OF_AN_ORDER
    return question.subject >= least or bool(question.identifiers)


def _strong(listed: Shortlist, rows: list[int]) -> list[int]:
    found, scores = listed.found, listed.scores
    if not rows:
        return []
    best, worth = rows[0], rarity(found.counts, found.total)
    if np.isnan(found.cosines[best]):
        strong = scores[best] >= _STRONG_BY_KEYWORDS
    else:
        new = worth[found.counts == 0].sum() > _NEW * worth.sum()
        strong = scores[best] >= _STRONG and not new
    return [row for row in rows if strong and scores[row] >= scores[best] - _BEHIND]


def _naming_something_rare(listed: Shortlist, rows: list[int], question: Question) -> list[int]:
    """However long the prompt, `PAY4417` in it is enough."""
    found = listed.found
    rare = np.isin(question.terms, question.identifiers) & (found.counts <= _RARE)
    return [row for row in rows if found.holds[rare, row].any()]
