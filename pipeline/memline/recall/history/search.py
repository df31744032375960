"""Finding the excerpts that answer a question."""

import math
from collections import defaultdict
from dataclasses import replace

from memline.domain.history import Bounds, Excerpt
from memline.recall.query import Query
from memline.recall.retracted import Retracted
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.database import in_chunks
from memline.store.history import excerpt_rows, full_text
from memline.text.excerpts import search_terms

_MOST_TERMS = 64


def search(runtime: Runtime, query: Query, bounds: Bounds) -> list[Excerpt]:
    """Best first. An excerpt scores by how rare the terms are that it shares with the query."""
    user_id, limit = query.user, query.limit
    with runtime.database.read() as connection:
        if (user := users.find(connection, user_id)) is None:
            return []
        total = excerpt_rows.count(connection, user_id)
        scores: defaultdict[int, float] = defaultdict(float)
        for term in search_terms(query.text)[:_MOST_TERMS]:
            holding = full_text.postings(connection, user, term)
            for each in holding:
                scores[each] += math.log(1 + total / len(holding))
        found: list[Excerpt] = []
        retracted = Retracted.load(connection, user_id)
        for chunk in in_chunks(sorted(scores, key=lambda each: (scores[each], each), reverse=True)):
            loaded = excerpt_rows.load(connection, user_id, chunk, bounds)
            loaded = {
                key: each for key, each in loaded.items() if not retracted.hides(each.text, each.said_at)
            }
            found += [replace(loaded[each], score=scores[each]) for each in chunk if each in loaded]
            if len(found) >= limit:
                break
    return found[:limit]
