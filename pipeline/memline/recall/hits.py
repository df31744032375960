"""From a query to its hits, with this process's model and cached indexes."""

import time
from contextlib import suppress

from memline.domain.memory import Hit, Memory
from memline.domain.profile import asks_about_the_user
from memline.errors import StoreError
from memline.recall.profile import profile_of
from memline.recall.query import Query
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.memories import lists
from memline.telemetry.metrics import RECALL_SECONDS

_USE_PATIENCE_MS = 250


def find(runtime: Runtime, query: Query, keywords_only: bool) -> list[Hit]:
    began = time.perf_counter()
    hits = matching(runtime, query, keywords_only)
    if not query.as_of and asks_about_the_user(query.text):
        hits = _with_profile_first(runtime, query, hits)
    runtime.recorder.observe(RECALL_SECONDS, time.perf_counter() - began)
    return hits


def profile(runtime: Runtime, query: Query) -> list[Memory]:
    with runtime.database.read() as connection:
        return profile_of(connection, query, runtime.timeline)


def record_use(runtime: Runtime, memory_ids: list[str]) -> None:
    # A store that cannot be written, or not soon, costs the record of a use, not the answer.
    with suppress(StoreError), runtime.database.write(patience_ms=_USE_PATIENCE_MS) as connection:
        lists.touch(connection, memory_ids, runtime.clock())


def _with_profile_first(runtime: Runtime, query: Query, hits: list[Hit]) -> list[Hit]:
    first = {memory.id: Hit(memory, 1.0, {"profile": 1.0}) for memory in profile(runtime, query)}
    return [*first.values(), *(hit for hit in hits if hit.memory.id not in first)][: query.limit]


def matching(runtime: Runtime, query: Query, keywords_only: bool) -> list[Hit]:
    """The search alone, which is not timed and puts no profile first."""
    with runtime.database.read() as connection:
        user = users.find(connection, query.user)
    if not query.text or user is None or not user.changes:
        return []
    from memline.recall.search import Search
    from memline.recall.visibility import View

    runtime.check_embedding_model(user.embedding_model)
    vector = None if keywords_only else runtime.embedder.embed([query.text])[0]
    with runtime.database.read() as connection, runtime.indexes.current(connection, user) as index:
        if not index.row_of:
            return []
        view = View(
            connection, user.id, runtime.timeline, now=query.now, as_of=query.as_of, project=query.project
        )
        return Search(index, view, query, vector, runtime.settings, runtime.timeline).hits()
