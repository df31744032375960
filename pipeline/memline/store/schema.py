"""Creating a store, and bringing an older one up to date."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, inspect, select, text

from memline.errors import StoreError
from memline.store.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

# Oldest first. Listed here so that opening a current store does not import Alembic.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008")
_MIGRATION_LOCK = 0x6D656D6C696E65


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def is_current(database: Database) -> bool:
    """It raises for a store from a newer release."""
    with database.read() as connection:
        revision = revision_of(connection)
    if revision is not None and revision not in REVISIONS:
        raise StoreError(
            f"the store at {database.name} was written by a newer memline (schema {revision}); "
            "upgrade memline to open it"
        )
    return revision == REVISIONS[-1]


def ensure_current(database: Database) -> None:
    """Migrate in one transaction, so that a failure leaves the store as it was."""
    if is_current(database):
        return
    from filelock import FileLock

    # SQLite does not wait for another process when it changes its journal mode.
    with FileLock(f"{database.name}.lock") if database.is_sqlite else nullcontext():
        _migrate(database)


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _migrate(database: Database) -> None:
    from alembic import command
    from sqlalchemy.exc import DBAPIError

    from memline.store.memories import older_rows

    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    with database.write(durable=True) as connection:
        if not database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        try:
            command.upgrade(alembic_config(connection), "head")
            # Today's code is written for today's tables, so it runs after every migration and in none.
            older_rows.fill_in(connection)
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise StoreError(
                f"the store at {database.name} was left as it was: migrating failed: {cause}"
            ) from None
