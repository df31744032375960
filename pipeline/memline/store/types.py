"""Column types that behave the same on SQLite and PostgreSQL."""

import struct
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, DateTime, Dialect, Integer, LargeBinary, func
from sqlalchemy.types import TypeDecorator, TypeEngine, UserDefinedType

# SQLite numbers rows by itself only in a column declared INTEGER.
RowNumber = BigInteger().with_variant(Integer(), "sqlite")


class Time(TypeDecorator[datetime]):
    """Aware and in UTC. SQLite keeps no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))

    def bind_processor(self, dialect: Dialect) -> Any:
        """On SQLite, the same text as SQLAlchemy's, in a fraction of the time. Most rows have several."""
        return _as_text if dialect.name == "sqlite" else super().bind_processor(dialect)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Any:
        return _from_text if dialect.name == "sqlite" else super().result_processor(dialect, coltype)


def _as_text(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat(" ", "microseconds").removesuffix("+00:00") if moment else None


def _from_text(text: str | None) -> datetime | None:
    return None if text is None else datetime.fromisoformat(text + "Z")


class _PgVector(UserDefinedType[bytes]):
    """Read in binary, because parsing a user's vectors from text takes many times longer."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "vector"

    def column_expression(self, column: ColumnElement[bytes]) -> ColumnElement[bytes]:
        return func.vector_send(column, type_=self)

    def bind_processor(self, dialect: Dialect) -> Callable[[bytes | None], str | None]:
        return lambda value: str(list(struct.unpack(f"<{len(value) // 4}f", value))) if value else None

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[bytes | None], bytes | None]:
        import numpy as np

        return lambda value: value and np.frombuffer(value, ">f4", offset=4).astype("<f4").tobytes()


Vector: TypeEngine[bytes] = LargeBinary().with_variant(_PgVector(), "postgresql")
"""Little-endian float32 bytes, kept in a pgvector column on PostgreSQL."""
