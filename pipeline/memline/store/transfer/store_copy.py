"""Copying a whole store: into another database, or into a backup file."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, column, exc, func, literal, select, table, text

from memline.errors import InvalidInputError, StoreError
from memline.store import schema
from memline.store.database import Database
from memline.store.tables import whole_schema
from memline.store.tables.operations import heartbeats, jobs, measures
from memline.store.transfer import user_rows

# Services that were started on an empty store fill these by themselves.
_BOOKKEEPING = (jobs, heartbeats, measures)
_ROWS_AT_ONCE = 500
_SQLITE_SEQUENCE = table("sqlite_sequence", column("name"), column("seq"))


def copy(source: Database, target: Database) -> dict[str, int]:
    """One snapshot goes across in one transaction. Returns the rows copied to each table."""
    if source.url == target.url:
        raise InvalidInputError("that is the store itself; name the database to copy it to")
    schema.ensure_current(source)
    schema.ensure_current(target)
    tables = whole_schema().sorted_tables
    with user_rows.snapshot(source) as reading, target.write(durable=True) as writing:
        _claim_empty(writing, tables, target.name)
        return {each.name: _copy_table(reading, writing, each) for each in tables if each is not heartbeats}


def back_up(database: Database, file: Path) -> None:
    """SQLite's online backup, which is consistent while others write. The file appears whole."""
    if not database.is_sqlite:
        raise InvalidInputError("this store is PostgreSQL; back it up with `pg_dump --format=custom`")
    if file.exists():
        raise InvalidInputError(f"{file} exists already; name a new file")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder, database.read() as connection:
            draft = Path(folder) / "backup"
            draft.touch(mode=0o600)
            with closing(sqlite3.connect(draft)) as backup:
                connection.connection.backup(backup)
            draft.replace(file)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"the store at {database.name} cannot be backed up to {file}: {cause}") from None


def _claim_empty(connection: Connection, tables: list[Table], name: str) -> None:
    if connection.dialect.name == "postgresql":
        quote = connection.dialect.identifier_preparer.format_table
        connection.execute(text(f"LOCK TABLE {', '.join(map(quote, tables))} IN EXCLUSIVE MODE"))
    for each in tables:
        if each in _BOOKKEEPING:
            connection.execute(each.delete())
        elif connection.scalar(select(literal(1)).select_from(each).limit(1)):
            raise InvalidInputError(
                f"the store at {name} is not empty (it has {each.name}), so nothing was copied; name a new "
                "database, or add to this one with `memline export` and `memline import`"
            )


def _copy_table(reading: Connection, writing: Connection, copied: Table) -> int:
    count = 0
    rows = reading.execute(select(copied).execution_options(yield_per=_ROWS_AT_ONCE))
    with closing(rows):
        for batch in rows.mappings().partitions():
            try:
                writing.execute(copied.insert(), [dict(row) for row in batch])
            except (exc.IntegrityError, exc.DataError) as error:
                cause = type(error.orig).__name__
                raise StoreError(
                    f"nothing was copied: a row of {copied.name} was refused ({cause})"
                ) from None
            count += len(batch)
    if copied.autoincrement_column is not None and (last := _last_number(reading, copied)):
        _number_after(writing, copied, last)
    return count


def _last_number(connection: Connection, numbered: Table) -> int:
    """The highest id ever given out. Its row may be gone while tombstones still count from it."""
    if connection.dialect.name == "postgresql":
        given = select(func.pg_sequence_last_value(func.pg_get_serial_sequence(numbered.name, "id")))
    else:
        given = select(_SQLITE_SEQUENCE.c.seq).where(_SQLITE_SEQUENCE.c.name == numbered.name)
    return max(connection.scalar(given) or 0, connection.scalar(select(func.max(numbered.c.id))) or 0)


def _number_after(connection: Connection, numbered: Table, last: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(func.pg_get_serial_sequence(numbered.name, "id"), last)))
    elif numbered.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(_SQLITE_SEQUENCE.delete().where(_SQLITE_SEQUENCE.c.name == numbered.name))
        connection.execute(_SQLITE_SEQUENCE.insert().values(name=numbered.name, seq=last))
