"""What a search reads about excerpts."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, or_, select

from memline.domain.history import Excerpt
from memline.store.database import in_chunks
from memline.store.history.reader import MESSAGE_ID
from memline.store.tables.history import conversations, excerpts, messages


@dataclass(frozen=True, slots=True)
class Bounds:
    """What a search may find. From inside a project, that includes what was said in none."""

    project: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        conditions = []
        if self.project:
            conditions.append(or_(messages.c.project == self.project, messages.c.project.is_(None)))
        if self.since:
            conditions.append(messages.c.said_at >= self.since)
        if self.until:
            conditions.append(messages.c.said_at <= self.until)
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
        .where(excerpts.c.user_id == user, *bounds.conditions())
    )
    found = {}
    for chunk in in_chunks(ids):
        for row in map(dict, connection.execute(query.where(excerpts.c.id.in_(chunk))).mappings()):
            excerpt_id = row.pop("id")
            found[excerpt_id] = Excerpt(**row, score=0)
    return found
