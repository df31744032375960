"""Getting deleted text out of the store's files.

SQLite zeroes a deleted row, but not the copies that rebalancing a tree has left in unused parts of its
pages, and FTS5 keeps a deleted excerpt's hashed terms until it merges its parts. Only a rewrite clears those.
"""

from datetime import datetime, timedelta

from sqlalchemy import select

from memline.errors import StoreError
from memline.store.database import Database, busy_timeout
from memline.store.expressions import put_rows
from memline.store.history import full_text
from memline.store.tables import whole_schema
from memline.store.tables.users import properties
from memline.text.clock import utc_now

# Writers queue behind a checkpoint that is waiting for a reader.
READER_PATIENCE_MS = 2000
# Rewriting this much takes about a quarter of a second.
SMALL_BYTES = 16 * 2**20
_REQUEST = "wipe requested at"
_REQUESTED_AT = select(properties.c.value).filter_by(name=_REQUEST)
_FILE = "SELECT pg_relation_filenode(%s::regclass)"
# PostgreSQL copies a deleted row into the new file while some transaction could still see it.
_OLD_SNAPSHOTS = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
    AND coalesce(backend_xmin, backend_xid) IS NOT NULL AND xact_start < now() - interval '1 second'"""


def is_quick(database: Database) -> bool:
    """Whether the SQLite store is so small that a person can wait for `wipe`."""
    with database.read() as connection:
        pages: int = connection.exec_driver_sql("PRAGMA page_count").scalar_one()
        size: int = connection.exec_driver_sql("PRAGMA page_size").scalar_one()
    return pages * size <= SMALL_BYTES


def request(database: Database) -> timedelta | None:
    """Record that a wipe is owed. Returns the time since the last request, if that is still open."""
    now = utc_now()
    with database.write(durable=True) as connection:
        earlier = connection.scalar(_REQUESTED_AT)
        put_rows(connection, properties, {"name": _REQUEST, "value": now.isoformat()})
    return abs(now - datetime.fromisoformat(earlier)) if earlier else None


def open_request(database: Database) -> str | None:
    """It differs after each request."""
    with database.read() as connection:
        latest: str | None = connection.scalar(_REQUESTED_AT)
    return latest


def empty_log(database: Database) -> bool:
    """Put the zeroed rows in the place of the old ones. A reader of an old snapshot prevents that."""
    with database.read() as connection, busy_timeout(connection, READER_PATIENCE_MS):
        busy, _, _ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
    return not busy


def wipe(database: Database) -> bool:
    """Whether the files were rewritten. A long reader or a full disk prevents that."""
    try:
        met = open_request(database)
        if not (_rewrite_file(database) if database.is_sqlite else _rewrite_tables(database)):
            return False
        if met:
            with database.write() as connection:
                connection.execute(properties.delete().filter_by(name=_REQUEST, value=met))
    except StoreError:
        return False
    return True


def _rewrite_file(database: Database) -> bool:
    with database.write() as connection:
        full_text.purge(connection)
    with database.read() as connection:
        connection.exec_driver_sql("VACUUM")
    return empty_log(database)


def _rewrite_tables(database: Database) -> bool:
    """Each is locked meanwhile. ANALYZE replaces the samples of its rows that the planner keeps."""
    with database.read() as connection:
        if connection.exec_driver_sql(_OLD_SNAPSHOTS).scalar_one():
            return False
        for table in whole_schema().sorted_tables:
            before = connection.exec_driver_sql(_FILE, (table.name,)).scalar_one()
            connection.exec_driver_sql(f'VACUUM (FULL, ANALYZE) "{table.name}"')
            # For a role that does not own the table, VACUUM only warns.
            if connection.exec_driver_sql(_FILE, (table.name,)).scalar_one() == before:
                return False
    return True
