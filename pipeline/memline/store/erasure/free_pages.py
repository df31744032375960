"""Getting deleted text out of the store's files."""

from memline.errors import StoreError
from memline.store.database import Database
from memline.store.history import full_text

# Writers queue behind a checkpoint that is waiting for a reader.
_READER_PATIENCE_MS = 2000


def wipe(database: Database) -> bool:
    """Whether no deleted text is left in them. A reader of an old snapshot, or a full disk, prevents that."""
    if not database.is_sqlite:
        return False
    try:
        with database.write() as connection:
            full_text.purge(connection)
        with database.read() as connection:
            # secure_delete misses the copies that rebalancing a tree leaves in a page's unused space.
            connection.exec_driver_sql("VACUUM")
            usual = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_READER_PATIENCE_MS}")
            try:
                busy, _, _ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={usual}")
    except StoreError:
        return False
    return not busy
