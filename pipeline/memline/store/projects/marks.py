"""Reading and keeping the marks that lead to a project."""

from collections.abc import Iterable
from dataclasses import asdict

from sqlalchemy import Connection, bindparam, select

from memline.domain.projects import MarkKind, ProjectMark
from memline.store.expressions import put_rows
from memline.store.tables.projects import project_marks

_OF_USER = select(*project_marks.c["digest", "kind", "project", "place"]).filter_by(user_id=bindparam("user"))


def of_user(connection: Connection, user: str) -> dict[str, ProjectMark]:
    """By digest."""
    rows = connection.execute(_OF_USER, {"user": user})
    return {digest: ProjectMark(digest, MarkKind(kind), *rest) for digest, kind, *rest in rows}


def other_names(connection: Connection, user: str, project: str | None) -> list[str]:
    named = select(project_marks.c.place).filter_by(user_id=user, project=project, kind=MarkKind.NAME)
    return sorted(set(connection.scalars(named)) - {project}) if project else []


def put(connection: Connection, user: str, marks: Iterable[ProjectMark]) -> None:
    put_rows(connection, project_marks, *(asdict(mark) | {"user_id": user} for mark in marks))


def remove(connection: Connection, user: str, digests: list[str]) -> None:
    connection.execute(
        project_marks.delete().filter_by(user_id=user).where(project_marks.c.digest.in_(digests))
    )
