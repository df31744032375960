"""What a search reads about excerpts."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from memline.domain.history import Bounds, Excerpt
from memline.store.database import in_chunks
from memline.store.history.reader import MESSAGE_ID
from memline.store.tables.history import conversations, excerpts, messages


def within(bounds: Bounds) -> list[ColumnElement[bool]]:
    """Conditions on messages. From inside a project, a search also finds what was said in none."""
    conditions = []
    if bounds.project:
        conditions.append(or_(messages.c.project == bounds.project, messages.c.project.is_(None)))
    if bounds.since:
        conditions.append(messages.c.said_at >= bounds.since)
    if bounds.until:
        conditions.append(messages.c.said_at <= bounds.until)
    if bounds.conversations is not None:
        conditions.append(
            conversations.c.conversation_id.in_(
                bindparam(None, list(bounds.conversations), expanding=True, literal_execute=True)
            )
        )
    return conditions


def count(connection: Connection, user: str) -> int:
    return connection.scalar(select(func.count()).where(excerpts.c.user_id == user)) or 0


def load(connection: Connection, user: str, ids: Iterable[int], bounds: Bounds) -> dict[int, Excerpt]:
    """Those that are the user's and within bounds, with no score yet."""
    text = func.substr(messages.c.text, excerpts.c.start + 1, excerpts.c.end - excerpts.c.start).label("text")
    query = (
        select(excerpts.c.id, text, MESSAGE_ID, *messages.c["role", "name", "said_at", "project"])
        .add_columns(*conversations.c["conversation_id", "title"])
        .select_from(excerpts.join(messages).join(conversations))
        .where(excerpts.c.user_id == user, *within(bounds))
    )
    found = {}
    for chunk in in_chunks(ids):
        for row in map(dict, connection.execute(query.where(excerpts.c.id.in_(chunk))).mappings()):
            excerpt_id = row.pop("id")
            found[excerpt_id] = Excerpt(**row, score=0)
    return found
