"""Working out what an earlier release did not record, after a migration or an import."""

from sqlalchemy import Connection, bindparam, func, select

from memline.domain.memory import MemoryType
from memline.domain.profile import importance
from memline.store.tables.memories import memories, sources, wordings


def fill_in(connection: Connection) -> None:
    """How much each memory matters to the profile, and when it was replaced."""
    query = select(*memories.c["id", "type", "tags"], *wordings.c["content", "person"]).join_from(
        memories, wordings, wordings.c.id == memories.c.wording_id
    )
    unrated = memories.c.importance.is_(None)
    rated = [
        {"key": row.id, "importance": int(rating)}
        for row in connection.execute(query.where(unrated))
        if (rating := importance(row.content, MemoryType(row.type), row.tags, row.person))
    ]
    if rated:
        connection.execute(memories.update().where(memories.c.id == bindparam("key")), rated)
    connection.execute(memories.update().where(unrated).values(importance=0))

    first_said_after = (
        select(func.min(sources.c.said_at))
        .select_from(sources.join(wordings))
        .where(wordings.c.memory_id == memories.c.superseded_by, sources.c.said_at >= memories.c.last_said_at)
        .scalar_subquery()
    )
    unknown = memories.c.superseded_by.is_not(None) & memories.c.superseded_at.is_(None)
    connection.execute(memories.update().where(unknown).values(superseded_at=first_said_after))
