"""Getting deleted text out of the store's files."""

from memline.store.database import Database


def wipe(database: Database) -> bool:
    """Whether no deleted text is left in them. A reader that holds on to an old snapshot prevents that."""
    if not database.is_sqlite:
        return False
    with database.read() as connection:
        busy, _, _ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
    return not busy
