"""Writing the difference between records as they were loaded and as they are now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import Connection, Table, Update, bindparam

from memline.domain.records import MemoryLink, Record
from memline.store.database import insert_rows
from memline.store.memories.loader import RECORD_COLUMNS, SAYING_COLUMNS, WORDING_COLUMNS
from memline.store.tables.memories import links, memories, sources, wordings
from memline.text.terms import packed_terms

Values = dict[str, Any]
Keyed = dict[tuple[str, ...], Values]


@dataclass(slots=True)
class Rows:
    """Records and links as rows, by primary key."""

    memories: Keyed = field(default_factory=dict)
    wordings: Keyed = field(default_factory=dict)
    sources: Keyed = field(default_factory=dict)
    links: Keyed = field(default_factory=dict)

    def add_record(self, record: Record) -> None:
        self.memories[record.id,] = _values(record, RECORD_COLUMNS) | {
            "overruled": sorted({at.isoformat() for at in record.overruled}),
            "wording_id": record.wording.id,
            "lasts_until": record.lasts_until,
            **_values(record, ("type", "confidence", "tags", "first_said_at", "last_said_at", "importance")),
        }
        for wording in record.wordings.values():
            row = _values(wording, WORDING_COLUMNS) | {"memory_id": record.id, "tags": list(wording.tags)}
            self.wordings[wording.id,] = row | ({"vector": wording.vector} if wording.vector else {})
        for saying in record.sayings.values():
            self.sources[saying.id,] = _values(saying, SAYING_COLUMNS)

    def add_link(self, link: MemoryLink) -> None:
        self.links[link.first_id, link.second_id] = _values(link, links.c.keys())


def store_changed(connection: Connection, before: Rows, after: Rows, user: str, change: int) -> None:
    """Insert and update, parents first."""
    reworded = _differing(before.wordings, after.wordings)
    changed = _differing(before.memories, after.memories)
    changed |= {(row["memory_id"],): after.memories[row["memory_id"],] for row in reworded.values()}
    changed = {key: row | {"user_id": user, "changed": change} for key, row in changed.items()}
    _store(connection, memories, before.memories, changed)
    _store(connection, wordings, before.wordings, {key: _with_terms(row) for key, row in reworded.items()})
    _store(connection, sources, before.sources, _differing(before.sources, after.sources))
    _store(connection, links, before.links, _differing(before.links, after.links))


def delete_missing(connection: Connection, before: Rows, after: Rows) -> None:
    for table in (links, sources, wordings, memories):
        if gone := getattr(before, table.name).keys() - getattr(after, table.name).keys():
            connection.execute(table.delete().where(*_by_key(table)), [_key_values(key) for key in gone])


def _store(connection: Connection, table: Table, before: Keyed, rows: Keyed) -> None:
    updates: defaultdict[tuple[str, ...], list[Values]] = defaultdict(list)
    for key, row in rows.items():
        if key in before:
            # Only what changed: `used_at`, for one, is written without the user's lock.
            values = {name: value for name, value in row.items() if before[key].get(name, ...) != value}
            updates[tuple(values)].append(values | _key_values(key))
    for alike in updates.values():
        connection.execute(_update(table), alike)
    insert_rows(connection, table, [row for key, row in rows.items() if key not in before])


def _differing(before: Keyed, after: Keyed) -> Keyed:
    return {key: row for key, row in after.items() if before.get(key) != row}


def _with_terms(row: Values) -> Values:
    return row | {"terms": packed_terms(row["content"], [*row["tags"], row["reason"], row["cues"]])}


def _values(item: object, names: Iterable[str]) -> Values:
    return {name: getattr(item, name) for name in names}


@cache
def _update(table: Table) -> Update:
    return table.update().where(*_by_key(table))


def _by_key(table: Table) -> list[Any]:
    return [column == bindparam(f"key_{number}") for number, column in enumerate(table.primary_key)]


def _key_values(key: tuple[str, ...]) -> Values:
    return {f"key_{number}": value for number, value in enumerate(key)}
