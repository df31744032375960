"""The projects that a store's rows name."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Column, Connection, func, select, union

from memline.domain.memory import Status
from memline.domain.projects import ProjectSummary
from memline.store.projects import marks
from memline.store.tables import whole_schema
from memline.store.tables.memories import memories

# Large, and they name no project that their conversation or memory does not.
_DETAILS = ("messages", "sources")


def columns(*, details: bool = False) -> Iterator[Column[str]]:
    """Every table places its rows by a `project` or `scope` column."""
    for table in whole_schema().sorted_tables:
        if details or table.name not in _DETAILS:
            yield from (column for column in table.c if column.name in ("project", "scope"))


def in_use(connection: Connection, user: str, project: str) -> bool:
    return any(
        connection.scalar(select(column).where(column.table.c.user_id == user, column == project).limit(1))
        for column in columns()
    )


def by_user(connection: Connection, user: str | None = None) -> list[tuple[str, str]]:
    """Each user with each of their projects, in order. With no `user`, everyone's."""
    queries = []
    for column in columns():
        owner = column.table.c.user_id
        queries.append(select(owner, column).where(column != "", *([] if user is None else [owner == user])))
    return sorted((owner, project) for owner, project in connection.execute(union(*queries)))


def summaries(connection: Connection, user: str) -> list[ProjectSummary]:
    active = func.count().filter(memories.c.status == Status.ACTIVE)
    query = select(memories.c.project, active, func.max(memories.c.last_said_at)).filter_by(user_id=user)
    counts: dict[str, tuple[int, datetime | None]] = {
        project: (count, last) for project, count, last in connection.execute(query.group_by("project"))
    }
    return [
        ProjectSummary(name, *counts.get(name, (0, None)), marks.other_names(connection, user, name))
        for _, name in by_user(connection, user)
    ]
