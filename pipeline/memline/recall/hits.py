"""From a query to its hits, with this process's model and cached indexes."""

from typing import TYPE_CHECKING

from memline.domain.memory import Hit
from memline.recall.query import Query
from memline.store import users

if TYPE_CHECKING:
    from memline.runtime.parts import Runtime


def find(runtime: "Runtime", query: Query, keywords_only: bool) -> list[Hit]:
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
