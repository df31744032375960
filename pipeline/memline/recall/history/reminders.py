"""The excerpts that are worth putting before a model unasked. Most prompts have none.

No reranker is used, because this stands between a person's prompt and its answer.
"""

import re
from dataclasses import replace

import numpy as np

from memline.domain.history import Bounds, Excerpt
from memline.recall.history.candidates import rarity
from memline.recall.history.outdated import marked
from memline.recall.history.question import HistoryQuestion, read
from memline.recall.history.shortlist import Shortlist, shortlist
from memline.recall.query import Query
from memline.runtime.parts import Runtime

_SHORTLIST = 24
_MOST = 6
# How many words must say what a prompt is about. A short order, such as `rename this`, needs no past.
_SUBJECT_OF_A_QUESTION = 2
_SUBJECT_OF_AN_ORDER = 4
# The best excerpt's score, and how far behind it the others may be.
_STRONG = 20.0
_BEHIND = 3.0
# Added for the share of a prompt's words that were never said, which hints at something new.
_IF_ALL_NEW = 3.0
# A question about what happened wants history, even if it is worded quite differently.
_IF_ABOUT_THE_PAST = 3.0
# Any order resembles earlier work on its project. It gets fewer excerpts, each of them like it by itself.
_IF_AN_ORDER = 3.0
_FOR_AN_ORDER = 2
_LIKE_THE_ORDER = 0.85
_RARE = 12

_THE_PAST = re.compile(
    r"\b(?:(?:did|had|have|were) (?:i|we)|(?:why|what|how|where|which \w+) (?:did|was|were)|last time)\b"
    r"|上次|之前|当时",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"\b(?:please|(?:can|could) (?:you|we))\b|[?？]$|帮我", re.IGNORECASE)
_RULE = re.compile(r"\b(?:never|always|don['’]?t|do not|must)\b|不要|总是|必须", re.IGNORECASE)
# Its many parts would pass for a subject, and match every other address on the machine.
_ADDRESS = re.compile(r"https?://\S+|(?<!\S)(?:~?/|[A-Z]:\\)\S*[/\\]")


def reminders(
    runtime: Runtime, query: Query, *, keywords_only: bool, in_progress: str | None
) -> list[Excerpt]:
    """Best first, and none from the conversation `in_progress`, which the model has before it."""
    question = read(replace(query, text=_ADDRESS.sub(" ", query.text)))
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
    rows = [row for row in listed.best(listed.scores, 2 * _MOST) if _informs(listed, row, question)]
    chosen = dict.fromkeys(
        [*_strong(listed, rows, question), *_naming_something_rare(listed, rows, question)]
    )
    return marked(runtime, query.user, [listed.excerpts[row] for row in chosen][:_MOST])


def _has_a_subject(question: HistoryQuestion) -> bool:
    if question.points:
        return question.subject >= _SUBJECT_OF_AN_ORDER
    least = _SUBJECT_OF_A_QUESTION if question.asks else _SUBJECT_OF_AN_ORDER
    return question.subject >= least or bool(question.identifiers)


def _informs(listed: Shortlist, row: int, question: HistoryQuestion) -> bool:
    """An announcement tells nothing. An old request resembles a new one, and could be taken for it."""
    excerpt = listed.excerpts[row]
    request = excerpt.role == "user" and _REQUEST.search(excerpt.text) and not _RULE.search(excerpt.text)
    return bool(listed.found.weights[row]) and (question.asks_own_words or not request)


def _strong(listed: Shortlist, rows: list[int], question: HistoryQuestion) -> list[int]:
    found, scores, signals = listed.found, listed.scores, listed.signals
    worth = rarity(found.counts, found.total)
    bar = _STRONG + _IF_ALL_NEW * worth[found.counts == 0].sum() / (worth.sum() or 1)
    if question.asks and _THE_PAST.search(question.text):
        bar -= _IF_ABOUT_THE_PAST
    if not question.asks:
        bar += _IF_AN_ORDER
        alike = (signals["meaning"] + signals["keywords"] >= _LIKE_THE_ORDER) & (found.weights == 1)
        rows = [row for row in rows if alike[row]][:_FOR_AN_ORDER]
    if not rows or scores[rows[0]] < bar:
        return []
    return [row for row in rows if scores[row] >= scores[rows[0]] - _BEHIND]


def _naming_something_rare(listed: Shortlist, rows: list[int], question: HistoryQuestion) -> list[int]:
    """However long the prompt, `PAY4417` in it is enough."""
    found = listed.found
    rare = np.isin(question.terms, question.identifiers) & (found.counts <= _RARE)
    return [row for row in rows if found.holds[rare, row].any()]
