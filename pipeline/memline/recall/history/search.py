"""Finding the excerpts that answer a question."""

from dataclasses import replace

from memline.domain.history import Bounds, Excerpt
from memline.recall.history.question import read
from memline.recall.history.reranker import Reranker
from memline.recall.history.shortlist import shortlist
from memline.recall.query import Query
from memline.runtime.parts import Runtime

_SHORTLIST = 100
# What has less than this share of the best score is there by chance.
_LEAST_SHARE = 0.4


def search(runtime: Runtime, query: Query, bounds: Bounds, *, keywords_only: bool) -> list[Excerpt]:
    """Best first."""
    if not query.text:
        return []
    question = read(query)
    length = _SHORTLIST + query.limit
    listed = shortlist(runtime, query.user, question, bounds, length=length, keywords_only=keywords_only)
    if listed is None:
        return []
    scores = listed.scores if keywords_only else runtime.once(Reranker).scores(query.user, question, listed)
    rows = listed.best(scores)[: query.limit]
    return [
        replace(listed.excerpts[row], score=round(float(scores[row]), 2))
        for row in rows
        if scores[row] >= _LEAST_SHARE * scores[rows[0]]
    ]
