"""Staging new vectors beside the old ones, and switching to all of them at once."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Select, Text, cast, func, select, true

from memline.store.expressions import put_rows
from memline.store.history import vectors
from memline.store.owners import owned_by
from memline.store.tables import whole_schema
from memline.store.tables.memories import memories
from memline.store.tables.staged_vectors import staged_vectors
from memline.store.tables.users import properties, users
from memline.store.types import Vector


class Unstaged(NamedTuple):
    target: str
    key: str
    content: str


def vector_columns() -> dict[str, Column[Any]]:
    """Each one's text is in its table's `content` column."""
    tables = (table for table in whole_schema().sorted_tables if table is not staged_vectors)
    return {f"{t.name}.{column.name}": column for t in tables for column in t.c if column.type is Vector}


def user_ids(connection: Connection) -> list[str]:
    return list(connection.scalars(select(users.c.id).order_by(users.c.id)))


def count_unstaged(connection: Connection, model: str) -> int:
    queries = (_unstaged(model, target, column) for target, column in vector_columns().items())
    return sum(connection.scalar(select(func.count()).select_from(q.subquery())) or 0 for q in queries)


def unstaged(connection: Connection, model: str, user: str | None = None) -> list[Unstaged]:
    """The texts, of one user or of all, that have no vector from this model yet."""
    found = []
    for target, column in vector_columns().items():
        owned = true() if user is None else owned_by(column.table, user)
        if owned is not None:
            rows = connection.execute(_unstaged(model, target, column).where(owned))
            found += [Unstaged(target, key, content) for key, content in rows]
    return found


def stage(
    connection: Connection, model: str, user: str, texts: Sequence[Unstaged], packed: Sequence[bytes]
) -> None:
    rows = [
        {"model": model, "user_id": user, "vector": vector, **text._asdict()}
        for text, vector in zip(texts, packed, strict=True)
    ]
    put_rows(connection, staged_vectors, *rows)


def discard(connection: Connection, user: str | None = None) -> None:
    own = true() if user is None else staged_vectors.c.user_id == user
    connection.execute(staged_vectors.delete().where(own))


def exclude_writers(connection: Connection) -> None:
    """Every writer of vectors reads the store's model in its transaction, so that table is the gate.

    On SQLite a write transaction excludes every other already.
    """
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL lock_timeout = '30s'")
        connection.exec_driver_sql("LOCK TABLE properties IN ACCESS EXCLUSIVE MODE")


def switch(connection: Connection, model: str) -> int:
    """Replace every vector with its staged one, and make every cache load them. Returns how many."""
    replaced = 0
    for target, column in vector_columns().items():
        staged = select(staged_vectors.c.vector).where(*_staged_for(model, target, column))
        update = column.table.update().where(column.is_not(None)).values({column: staged.scalar_subquery()})
        replaced += connection.execute(update).rowcount
    # History's are too many to stage. Keywords find its excerpts until they have new ones.
    vectors.discard(connection)
    connection.execute(users.update().values(changes=users.c.changes + 1, last_deletion=users.c.changes + 1))
    changes = select(users.c.changes).where(users.c.id == memories.c.user_id)
    connection.execute(memories.update().values(changed=changes.scalar_subquery()))
    put_rows(connection, properties, {"name": "embedding_model", "value": model})
    discard(connection)
    return replaced


def _key(column: Column[Any]) -> ColumnElement[str]:
    parts: list[ColumnElement[str]] = [cast(part, Text) for part in column.table.primary_key]
    return reduce(lambda key, part: key + "\x1f" + part, parts)


def _staged_for(model: str, target: str, column: Column[Any]) -> list[ColumnElement[bool]]:
    staged = staged_vectors.c
    same_row = [staged.model == model, staged.target == target, staged.key == _key(column)]
    return [*same_row, staged.content == column.table.c.content]


def _unstaged(model: str, target: str, column: Column[Any]) -> Select[str, str]:
    staged = select(staged_vectors.c.key).where(*_staged_for(model, target, column)).exists()
    return select(_key(column).label("key"), column.table.c.content).where(column.is_not(None), ~staged)
