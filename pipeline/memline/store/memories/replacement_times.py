"""When a memory was replaced, for rows from a release that did not record it."""

from sqlalchemy import Connection, func, select

from memline.store.tables.memories import memories, sources, wordings


def fill_in(connection: Connection) -> None:
    first_said_after = (
        select(func.min(sources.c.said_at))
        .select_from(sources.join(wordings))
        .where(wordings.c.memory_id == memories.c.superseded_by, sources.c.said_at >= memories.c.last_said_at)
        .scalar_subquery()
    )
    unknown = memories.c.superseded_by.is_not(None) & memories.c.superseded_at.is_(None)
    connection.execute(memories.update().where(unknown).values(superseded_at=first_said_after))
