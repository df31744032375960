"""Every memory that a person's search may mean, of any status. Recall wants only the best few."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from memline.domain.memory import Status
from memline.errors import InvalidInputError, NotFoundError
from memline.recall.query import Query
from memline.recall.relevance import relevance
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.memories import lists
from memline.text.telling_words import telling_keywords
from memline.text.terms import CUE, term_of
from memline.text.words import fold, has_cjk

# A shorter start of an id could be a word or a number, such as `face` or `2026`.
_SURELY_AN_ID = 8


def matching(runtime: Runtime, query: Query, ids: list[str]) -> list[str]:
    """Those that hold all its words come before those that match by meaning, and current ones first."""
    named = []
    with runtime.database.read() as connection:
        with suppress(NotFoundError, InvalidInputError):
            named = [lists.resolve(connection, query.user, query.text)]
        if named and len(query.text) >= _SURELY_AN_ID:
            return [each for each in ids if each in named]
        worded = {*named, *_holding(query.text, lists.texts(connection, query.user))}
    scores, current = _by_meaning(runtime, query, ids)
    found = [each for each in ids if each in worded or each in scores]
    return sorted(found, key=lambda each: (each not in worded, each not in current, -scores.get(each, 0)))


def _holding(asked: str, wordings: Iterable[tuple[str, str, bytes]]) -> Iterator[str]:
    """A wording holds the words by their letters, or by their stems."""
    letters, telling = fold(asked).split(), telling_keywords(asked)
    # Chinese has no spaces, so some of its pairs of characters straddle two words.
    pairs = {term_of(each) for each in telling if has_cjk(each) and len(each) > 1}
    needed = set(map(term_of, telling)) - pairs
    for memory_id, content, packed in wordings:
        terms, folded = {term & ~CUE for term in np.frombuffer(packed, "<u4").tolist()}, fold(content)
        by_stems = needed and needed <= terms and 2 * len(pairs & terms) >= len(pairs)
        if by_stems or all(word in folded for word in letters):
            yield memory_id


def _by_meaning(runtime: Runtime, query: Query, among: list[str]) -> tuple[dict[str, float], set[str]]:
    """The relevance of each that bears on the query, and which are current."""
    with runtime.database.read() as connection:
        user = users.get(connection, query.user)
    runtime.check_embedding_model(user.embedding_model)
    vector = runtime.embedder.embed([query.text])[0]
    with runtime.database.read() as connection, runtime.indexes.current(connection, user) as index:
        if not index.row_of:
            return {}, set()
        pool, active = index.with_ids(among), index.with_status(Status.ACTIVE)
        scores: dict[str, float] = {}
        # Apart, so that a retired memory in closer words cannot crowd out the one that replaced it.
        for part in (pool & active, pool & ~active):
            found = relevance(index, part, query, vector)
            scores |= {index.ids[row]: float(found.values[row]) for row in np.flatnonzero(found.relevant)}
        return scores, {index.ids[row] for row in np.flatnonzero(active)}
