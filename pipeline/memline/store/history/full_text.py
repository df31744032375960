"""The database's own full-text index, which holds terms that memline has made."""

import json
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from sqlalchemy import (
    Connection,
    Select,
    Text,
    bindparam,
    cast,
    column,
    func,
    literal_column,
    select,
    table,
)

from memline.store.database import built_once
from memline.store.tables.history import excerpts
from memline.store.users import User

_EVERY = 2**31 - 1
_FTS5 = table("excerpt_index", column("rowid"), column("excerpt_index"))
# Spelled as in the migration, or PostgreSQL would not see that its index fits.
_TSVECTOR = literal_column("array_to_tsvector(string_to_array(excerpts.terms, ' '))", Text)


class Terms:
    """Spells one user's terms for the index. A few are shared by chance, so a reader checks the owner."""

    def __init__(self, user: User) -> None:
        self._seed = int(user.digest("terms")[:8], 16)

    def of(self, term: str) -> str:
        return f"{zlib.crc32(term.encode(), self._seed):08x}"

    def joined(self, terms: Iterable[str]) -> str:
        return " ".join(sorted(set(map(self.of, terms))))


def postings(connection: Connection, spelled: str, most: int | None = None) -> list[int]:
    """The ids of the excerpts that hold a term, or of the `most` newest. SQLite reads only the index."""
    return all_ids(connection, _postings(connection), {"term": spelled, "most": most or _EVERY})


def all_ids(connection: Connection, query: Select[Any], values: Mapping[str, Any]) -> list[int]:
    """In no order, from a query that is built once. As one value they come many times sooner than as rows."""
    is_sqlite = connection.dialect.name == "sqlite"
    packed = connection.scalar(_packed(query, is_sqlite), values)
    ids: list[int] = json.loads(packed) if is_sqlite else packed or []
    return ids


@built_once
def _postings(connection: Connection) -> Select[Any]:
    term = bindparam("term", type_=Text)
    if connection.dialect.name == "sqlite":
        query = select(_FTS5.c.rowid).where(_FTS5.c.excerpt_index.match(term))
    else:
        from sqlalchemy.dialects.postgresql import TSQUERY

        query = select(excerpts.c.id).where(_TSVECTOR.bool_op("@@")(cast(term, TSQUERY)))
    return query.order_by(query.selected_columns[0].desc()).limit(bindparam("most"))


@cache
def _packed(query: Select[Any], is_sqlite: bool) -> Select[Any]:
    ids = query.subquery().c[0]
    return select(func.json_group_array(ids) if is_sqlite else func.array_agg(ids))


def purge(connection: Connection) -> None:
    """FTS5 only notes a deletion, and keeps the deleted terms until it merges its parts."""
    connection.execute(_FTS5.insert().values(excerpt_index="optimize"))
