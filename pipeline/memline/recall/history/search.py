"""Finding the excerpts that answer a question."""

from collections import Counter
from dataclasses import replace

from memline.domain.history import Bounds, Excerpt
from memline.index.arrays import Scores
from memline.recall.history.question import HistoryQuestion, read
from memline.recall.history.reranker import Reranker
from memline.recall.history.shortlist import Shortlist, shortlist
from memline.recall.query import Query
from memline.recall.retracted import Retracted
from memline.runtime.parts import Runtime
from memline.store.history import excerpt_rows

_SHORTLIST = 100
_OPENING_WORDS = 4
_EACH_FURTHER = 0.3
# What has less than this share of the best score is there by chance.
_LEAST_SHARE = 0.4


def search(runtime: Runtime, query: Query, bounds: Bounds, *, keywords_only: bool) -> list[Excerpt]:
    """Best first."""
    if not query.text:
        return []
    question = read(query)
    if not (question.terms or question.periods):
        return []
    if question.periods and not question.subject and (begun := _openings(runtime, query, question, bounds)):
        return begun
    length = _SHORTLIST + query.limit
    listed = shortlist(runtime, query.user, question, bounds, length=length, keywords_only=keywords_only)
    if listed is None:
        return []
    scores = listed.scores if keywords_only else runtime.once(Reranker).scores(query.user, question, listed)
    scores = _spread(listed, scores)
    rows = listed.best(scores, query.limit)
    return [
        replace(listed.excerpts[row], score=round(float(scores[row]), 2))
        for row in rows
        if scores[row] >= _LEAST_SHARE * scores[rows[0]]
    ]


def _spread(listed: Shortlist, scores: Scores) -> Scores:
    """Each further excerpt of one conversation counts a little less, in case it is the wrong conversation."""
    spread, earlier = scores.copy(), Counter[int]()
    for row in sorted(listed.excerpts, key=lambda row: -scores[row]):
        conversation = listed.found.conversations[row]
        spread[row] -= _EACH_FURTHER * earlier[conversation]
        earlier[conversation] += 1
    return spread


def _openings(runtime: Runtime, query: Query, question: HistoryQuestion, bounds: Bounds) -> list[Excerpt]:
    """`What did we do last week?` names no subject, so it gets the start of each conversation."""
    found: dict[int, Excerpt] = {}
    with runtime.database.read() as connection:
        for narrowed in question.narrow(bounds):
            ids = excerpt_rows.openings(connection, query.user, narrowed, _OPENING_WORDS, query.limit)
            loaded = excerpt_rows.load(connection, query.user, ids, narrowed)
            found |= {each: loaded[each] for each in ids if each in loaded}
        retracted = Retracted.load(connection, query.user)
    return [each for each in found.values() if not retracted.hides(each.text, each.said_at)][: query.limit]
