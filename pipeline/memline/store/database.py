"""Connections and transactions on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from sqlalchemy import URL, Connection, Engine, Insert, NullPool, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import sqlite

from memline.errors import ConfigError, StoreError
from memline.store.postgresql import postgresql_engine

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

    from memline.config.settings import Settings

T = TypeVar("T")

_BUSY_SECONDS = 30
_VALUES_PER_QUERY = 500
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)


class NoStoreError(StoreError):
    """The SQLite file does not exist, and was not to be created."""


class Database:
    def __init__(
        self,
        url: str | URL | None,
        home: Path,
        *,
        create: bool = True,
        connections: int = 16,
        idle_seconds: float = 30,
    ) -> None:
        self.url = url if isinstance(url, URL) else _parse(url, home)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            _find_file(self.url, create=create)
            self._engine = _sqlite_engine(self.url, "NORMAL")
            self._durable_engine = _sqlite_engine(self.url, "FULL")
        else:
            self._engine = self._durable_engine = postgresql_engine(self.url, connections, idle_seconds)

    @classmethod
    def of(cls, settings: "Settings", *, create: bool = True) -> "Database":
        return cls(
            settings.database_url,
            settings.home,
            create=create,
            connections=settings.database_connections,
            idle_seconds=settings.database_idle_seconds,
        )

    @classmethod
    def at(cls, file: Path) -> "Database":
        """An existing SQLite store."""
        return cls(URL.create("sqlite", database=str(file)), file.parent, create=False)

    @property
    def name(self) -> str:
        """Where the store is, without a password."""
        return str(self.url.database) if self.is_sqlite else self.url.set(query={}).render_as_string()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what was committed when it began."""
        with self._explained(), self._reader() as connection:
            yield connection

    @contextmanager
    def write(self, *, durable: bool = False, patience_ms: int | None = None) -> Iterator[Connection]:
        """A transaction. It is `durable` if it cannot be redone from the ledger after a power cut.

        With `patience_ms`, it fails sooner than usual if another process holds a lock that it needs.
        """
        engine = self._durable_engine if durable else self._engine
        with self._explained(), engine.begin() as connection:
            if self.is_sqlite:
                with busy_timeout(connection, patience_ms) if patience_ms else nullcontext():
                    # A deferred transaction that reads before it writes would lose updates.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif patience_ms:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {patience_ms}")
            yield connection

    def drop_cached(self) -> None:
        """A compiled statement keeps the values with which it was first run."""
        self._engine.clear_compiled_cache()
        self._durable_engine.clear_compiled_cache()

    def close(self) -> None:
        self._engine.dispose()
        self._durable_engine.dispose()

    def _reader(self) -> Connection:
        if not self.is_sqlite:
            # A transaction costs two round trips, and a rollback drops the driver's prepared statements.
            return self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            return self._engine.connect()
        except exc.OperationalError as error:
            if sqlite_code(error) not in _CANNOT_WRITE:
                raise
        return _read_only_engine(self.url).connect()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError, exc.ProgrammingError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if sqlite_code(error) == sqlite3.SQLITE_READONLY:
                self.close()  # A connection stays read-only after its file has been made writable.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"the store at {self.name} cannot be used: {cause}") from None


@contextmanager
def busy_timeout(connection: Connection, milliseconds: int) -> Iterator[None]:
    """Meanwhile SQLite waits only so long for a lock."""
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    driver.execute(f"PRAGMA busy_timeout={milliseconds}")
    try:
        yield
    finally:
        driver.execute(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")


def sqlite_code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error of any other origin."""
    return getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) & 0xFF


def upsert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An insert that has the `on_conflict_*` methods."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def built_once(build: Callable[[Connection], T]) -> Callable[[Connection], T]:
    """Keep a statement for each dialect, because building an upsert costs more than running it."""
    built: dict[str, T] = {}

    def statement(connection: Connection) -> T:
        if connection.dialect.name not in built:
            built[connection.dialect.name] = build(connection)
        return built[connection.dialect.name]

    return statement


def insert_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(_insert(table, connection.dialect.name), rows)


def sent_together(insert: Insert, dialect: str) -> Insert:
    """SQLAlchemy sends PostgreSQL many rows in one statement only if that returns something."""
    return insert if dialect == "sqlite" else insert.returning(*insert.table.primary_key)


@cache
def _insert(table: Table, dialect: str) -> Insert:
    return sent_together(table.insert(), dialect)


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
        if parsed.password is not None and "@" in url.split(":", 2)[2].partition("@")[2]:
            # The rest of the password would be taken for the host, and shown in every message.
            raise ConfigError("the database URL has an @ in or after its password; write that one as %40")
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise ConfigError(f"the store must be a SQLite file or PostgreSQL; {mend}")
    return parsed.set(drivername="sqlite")


def _find_file(url: URL, *, create: bool) -> None:
    path = Path(str(url.database))
    try:
        if not path.exists():
            if not create:
                raise NoStoreError(
                    f"there is no store at {path}; check MEMLINE_HOME and MEMLINE_DATABASE_URL"
                )
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(f"the store at {path} cannot be created: {error.strerror}") from None


def _sqlite_engine(url: URL, synchronous: str) -> Engine:
    arguments = {"timeout": _BUSY_SECONDS, "isolation_level": None}
    engine = create_engine(
        url,
        connect_args=arguments,
        hide_parameters=True,
        pool_size=8,
        max_overflow=-1,
        # A connection drops its cached pages whenever another one has written.
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript(
            f"PRAGMA synchronous={synchronous}; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
        )

    return engine


def _read_only_engine(url: URL) -> Engine:
    """Even a reader makes files beside the store, unless it is opened like this. It is good for one read."""
    path, log = Path(str(url.database)).absolute(), Path(f"{url.database}-wal")
    # Without a log there is no writer, and the file holds everything.
    how = "readonly_shm=1" if log.exists() and log.stat().st_size else "immutable=1"
    return create_engine(
        url,
        creator=lambda: sqlite3.connect(f"{path.as_uri()}?mode=ro&{how}", uri=True, isolation_level=None),
        hide_parameters=True,
        poolclass=NullPool,
    )
