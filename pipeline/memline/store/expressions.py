"""SQL that each database spells in its own way."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import ColumnElement, Dialect, Double, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType


def one_of(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`IN`, for any number of ids. They go as one value, so the statement is not rewritten at each run."""
    return _OneOf(column, bindparam(parameter, type_=_Several())).as_comparison(1, 2)


class EpochSeconds(FunctionElement[float]):
    """A time as a number, to the millisecond. Very many are read far sooner so than as datetimes."""

    type = Double()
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


_spell(_OneOf, sqlite="{} IN (SELECT value FROM json_each({}))", postgresql="{} = ANY({})")
_spell(EpochSeconds, sqlite="(julianday({}) - 2440587.5) * 86400", postgresql="date_part('epoch', {})")
