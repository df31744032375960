"""Looking through a user's memories by their letters, whatever their status."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from memline.store.tables.memories import memories, wordings


def containing(connection: Connection, user: str, words: Iterable[str]) -> set[str]:
    """The memories that hold every word in one of their wordings."""
    held = (wordings.c.content.icontains(word, autoescape=True) for word in words)
    return set(
        connection.scalars(select(memories.c.id).join(wordings).where(memories.c.user_id == user, *held))
    )
