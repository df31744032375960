"""Looking through the wordings of a user's memories."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, and_, bindparam, select

from memline.domain.memory import Status
from memline.store.expressions import one_of
from memline.store.tables.memories import memories, sources, wordings

_SAID_THERE = and_(sources.c.wording_id == wordings.c.id, one_of(sources.c.conversation_id, "ids"))
_SUPERSEDED = (
    select(*memories.c["id", "project"], *wordings.c["content", "terms"])
    .add_columns(*sources.c["conversation_id", "quote"])
    .select_from(memories.join(wordings).outerjoin(sources, _SAID_THERE))
    .where(memories.c.user_id == bindparam("user"), memories.c.status == Status.SUPERSEDED)
)


def of_superseded(connection: Connection, user: str, conversation_ids: Collection[str]) -> Sequence[Row[Any]]:
    """A row for each wording of a superseded memory, with its quote from each of these conversations."""
    return connection.execute(_SUPERSEDED, {"user": user, "ids": conversation_ids}).all()


def containing(connection: Connection, user: str, words: Iterable[str]) -> set[str]:
    """The memories, whatever their status, that hold every word in one of their wordings."""
    held = (wordings.c.content.icontains(word, autoescape=True) for word in words)
    return set(
        connection.scalars(select(memories.c.id).join(wordings).where(memories.c.user_id == user, *held))
    )
