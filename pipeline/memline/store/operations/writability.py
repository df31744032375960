"""Whether the store can take a write. Reads go on working when it cannot, so they do not show it."""

import shutil
import sqlite3
from pathlib import Path

from sqlalchemy import Connection, exc

from memline.store.database import sqlite_code

_LEAST_FREE_BYTES = 1 << 20
_MEANWHILE = "nothing new can be stored"


def obstacle(connection: Connection) -> str | None:
    """The cause and its fix, if it cannot. No data changes, and no other writer is waited for."""
    if connection.dialect.name != "sqlite":
        if connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on":
            return f"the database is read-only, so {_MEANWHILE}; point MEMLINE_DATABASE_URL at the primary"
        return None
    if shutil.disk_usage(Path(str(connection.engine.url.database)).parent).free < _LEAST_FREE_BYTES:
        return f"the store's disk is full, so {_MEANWHILE}; free some space"
    patience = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    connection.exec_driver_sql("PRAGMA busy_timeout=0")
    try:
        version = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        connection.exec_driver_sql(f"PRAGMA user_version={version}")
    except exc.OperationalError as error:
        if sqlite_code(error) != sqlite3.SQLITE_BUSY:
            mend = "check that its disk is not full, and that its file and folder are not read-only"
            return f"the store cannot be written ({error.orig}), so {_MEANWHILE}; {mend}"
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={patience}")
    return None
