"""SQL that each database spells in its own way, such as a condition on many ids or an upsert."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Dialect, Double, Executable, Table, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType

from memline.store.database import in_chunks, upsert


def one_of(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`IN`, for any number of ids. They go as one value, so the statement is not rewritten at each run."""
    return _OneOf(column, bindparam(parameter, type_=_Several())).as_comparison(1, 2)


def for_ids(connection: Connection, statement: Executable, ids: Iterable[Any], **values: Any) -> list[Any]:
    """Run a statement whose parameter is `ids`, for a few hundred at a time. With none it is not run."""
    rows: list[Any] = []
    for chunk in in_chunks(ids):
        result = connection.execute(statement, {"ids": chunk, **values})
        rows += result.all() if result.returns_rows else ()
    return rows


def put_rows(connection: Connection, table: Table, *rows: dict[str, Any], by: Sequence[str] = ()) -> None:
    """Insert each, or update the row that has the same key: the columns `by`, or else the primary key."""
    if rows:
        insert, key = upsert(connection, table), by or table.primary_key.columns.keys()
        newer = {name: insert.excluded[name] for name in rows[0] if name not in key}
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=newer), list(rows))


class EpochSeconds(FunctionElement[float]):
    """A time as a number, to the millisecond. Very many are read far sooner so than as datetimes."""

    type = Double()
    inherit_cache = True


class Undecoded(FunctionElement[Any]):
    """A text, but bytes on SQLite, whose driver would fail the whole query over one that is not UTF-8."""

    inherit_cache = True


class _OneOf(FunctionElement[bool]):
    inherit_cache = True


class _Several(UserDefinedType[Iterable[Any]]):
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], object]:
        return (lambda values: json.dumps(list(values))) if dialect.name == "sqlite" else list


def _spell(function: type[FunctionElement[Any]], *, sqlite: str, postgresql: str) -> None:
    @compiles(function)
    def spelled(element: FunctionElement[Any], compiler: SQLCompiler, **options: Any) -> str:
        template = sqlite if compiler.dialect.name == "sqlite" else postgresql
        return template.format(*(compiler.process(each, **options) for each in element.clauses))


_spell(Undecoded, sqlite="CAST({} AS BLOB)", postgresql="{}")
_spell(_OneOf, sqlite="{} IN (SELECT value FROM json_each({}))", postgresql="{} = ANY({})")
_spell(EpochSeconds, sqlite="(julianday({}) - 2440587.5) * 86400", postgresql="date_part('epoch', {})")
