"""Looking through the wordings of a user's memories."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection, Row, and_, select

from memline.domain.memory import Status
from memline.store.tables.memories import memories, sources, wordings


def of_superseded(connection: Connection, user: str, conversation_ids: Collection[str]) -> Iterable[Row[Any]]:
    """A row for each wording of a superseded memory, with its quote from each of these conversations."""
    said_there = and_(sources.c.wording_id == wordings.c.id, sources.c.conversation_id.in_(conversation_ids))
    query = (
        select(*memories.c["id", "project"], *wordings.c["content", "terms"])
        .add_columns(*sources.c["conversation_id", "quote"])
        .select_from(memories.join(wordings).outerjoin(sources, said_there))
        .where(memories.c.user_id == user, memories.c.status == Status.SUPERSEDED)
    )
    return connection.execute(query).all()


def containing(connection: Connection, user: str, words: Iterable[str]) -> set[str]:
    """The memories, whatever their status, that hold every word in one of their wordings."""
    held = (wordings.c.content.icontains(word, autoescape=True) for word in words)
    return set(
        connection.scalars(select(memories.c.id).join(wordings).where(memories.c.user_id == user, *held))
    )
