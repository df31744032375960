"""The few memories that apply to every request."""

from collections import Counter

from memline.domain.memory import Memory
from memline.domain.profile import Importance
from memline.domain.timeline import Timeline
from memline.recall.query import Query
from memline.recall.visibility import View
from memline.store import Connection
from memline.store.memories import profiles

# Besides those that a person chose or that bear on their safety, which are never left out.
MOST_MEMORIES = 12
_MOST_READ = 200


def profile_of(connection: Connection, query: Query, timeline: Timeline) -> list[Memory]:
    """Most important first. Below safety the kinds take turns, so twenty rules cannot crowd out a name.

    The query's types and tags narrow it, and its text plays no part.
    """
    turns: dict[str, int] = {}
    taken: Counter[int] = Counter()
    rated = profiles.ids_by_importance(connection, query.user, query.project, query.min_confidence)
    for memory_id, importance in rated:
        taken[importance] += 1
        turns[memory_id] = 0 if importance >= Importance.SAFETY else taken[importance]
    essential = sum(not turn for turn in turns.values())
    # With room for those that turn out to be hidden by a project's own memory.
    ids = sorted(turns, key=turns.__getitem__)[: min(essential + 2 * MOST_MEMORIES, _MOST_READ)]
    records = View(connection, query.user, timeline, now=query.now, project=query.project).current(ids)
    return [
        record.as_memory()
        for record in records[: essential + MOST_MEMORIES]
        if not query.types or record.type in query.types
        if not query.tags or not query.tags.isdisjoint(record.tags)
    ]
