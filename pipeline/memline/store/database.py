"""Connections and transactions on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from memline.errors import ConfigError, StoreError

T = TypeVar("T")

_BUSY_SECONDS = 30
_VALUES_PER_QUERY = 500


class Database:
    def __init__(self, url: str | None, home: Path) -> None:
        self.url = _parse(url, home)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            _create_file(self.url)
            self._engine = _sqlite_engine(self.url, "NORMAL")
            self._durable_engine = _sqlite_engine(self.url, "FULL")
        else:
            self._engine = self._durable_engine = _postgresql_engine(self.url)

    @property
    def name(self) -> str:
        """Where the store is, without a password."""
        return str(self.url.database) if self.is_sqlite else self.url.set(query={}).render_as_string()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what was committed when it began."""
        with self._explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, *, durable: bool = False) -> Iterator[Connection]:
        """A transaction. It is `durable` if it cannot be redone from the ledger after a power cut."""
        engine = self._durable_engine if durable else self._engine
        with self._explained(), engine.begin() as connection:
            if self.is_sqlite:
                # A deferred transaction that reads before it writes would lose updates.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self._engine.dispose()
        self._durable_engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError, exc.ProgrammingError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"the store at {self.name} cannot be used: {cause}") from None


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that has the `on_conflict_*` methods."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def in_chunks(values: Iterable[T]) -> Iterator[list[T]]:
    """Both databases limit the values in one statement."""
    remaining = iter(values)
    while chunk := list(islice(remaining, _VALUES_PER_QUERY)):
        yield chunk


def _parse(url: str | None, home: Path) -> URL:
    if url is None:
        return URL.create("sqlite", database=str(home / "memline.db"))
    mend = "write MEMLINE_DATABASE_URL as sqlite:///path/to/file.db or postgresql://user@host/database"
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise ConfigError(f"the database URL cannot be read; {mend}") from None
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise ConfigError(f"the store must be a SQLite file or PostgreSQL; {mend}")
    return parsed.set(drivername="sqlite")


def _create_file(url: URL) -> None:
    path = Path(str(url.database))
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(f"the store at {path} cannot be created: {error.strerror}") from None


def _sqlite_engine(url: URL, synchronous: str) -> Engine:
    arguments = {"timeout": _BUSY_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=arguments, hide_parameters=True, pool_size=8, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript(
            f"PRAGMA synchronous={synchronous}; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
        )

    return engine


def _postgresql_engine(url: URL) -> Engine:
    try:
        return create_engine(
            url,
            # An advisory lock prevents duplicates only if later statements see what it waited for.
            isolation_level="READ COMMITTED",
            connect_args={} if "connect_timeout" in url.query else {"connect_timeout": 5},
            hide_parameters=True,
            pool_pre_ping=True,
        )
    except ImportError:
        raise ConfigError("PostgreSQL needs its driver; install memline with the [postgres] extra") from None
