"""The pool of connections to PostgreSQL, made to outlast frozen clients and servers that go away."""

import time
from collections.abc import Sequence
from math import inf
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc
from sqlalchemy.pool import ConnectionPoolEntry

from memline.errors import ConfigError

_ROWS_SENT_SINGLY = 64
# A connection that has lain idle for longer may have been dropped without a word, as by a firewall.
_TRUSTED_SECONDS = 1
# Without these, a statement waits for many minutes on a server whose machine has vanished.
_PATIENCE = {"connect_timeout": 5, "keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}


def postgresql_engine(url: URL, connections: int, idle_seconds: float) -> Engine:
    try:
        engine = create_engine(
            url,
            # An advisory lock prevents duplicates only if later statements see what it waited for.
            isolation_level="READ COMMITTED",
            connect_args={name: value for name, value in _PATIENCE.items() if name not in url.query},
            hide_parameters=True,
            # Opened as needed and then kept: an overflow connection would be made anew for each use.
            pool_size=connections,
            max_overflow=0,
            pool_use_lifo=True,
        )
    except ImportError:
        raise ConfigError("PostgreSQL needs its driver; install memline with the [postgres] extra") from None

    @event.listens_for(engine, "connect")
    def free_the_locks_of_the_frozen(connection: Any, _: Any) -> None:
        """The first is for a client that stops between statements, the second for one that stops reading."""
        for name in ("idle_in_transaction_session_timeout", "tcp_user_timeout"):
            connection.execute(f"SET {name} = {round(idle_seconds * 1000)}")
        connection.commit()

    @event.listens_for(engine, "checkout")
    def replace_if_dead(connection: Any, pooled: ConnectionPoolEntry, _: Any) -> None:
        """Asking the server each time, as `pool_pre_ping` does, adds a round trip to every transaction."""
        try:
            # A server that has hung up has left its reason, and then the end of the stream.
            connection.pgconn.consume_input()
            connection.pgconn.consume_input()
            if time.monotonic() - pooled.info.get("returned_at", inf) > _TRUSTED_SECONDS:
                engine.dialect.do_ping(connection)
        except engine.dialect.loaded_dbapi.Error as error:
            raise exc.InvalidatePoolError from error

    event.listen(engine, "checkin", _note_the_time)
    event.listen(engine, "do_executemany", _send_singly)
    return engine


def _note_the_time(_: Any, pooled: ConnectionPoolEntry) -> None:
    pooled.info["returned_at"] = time.monotonic()


def _send_singly(cursor: Any, statement: str, rows: Sequence[Any], _: Any) -> bool:
    """The driver would pipeline them, and PostgreSQL runs no idle timer in the middle of a pipeline."""
    if len(rows) > _ROWS_SENT_SINGLY:
        return False
    for row in rows:
        cursor.execute(statement, row)
    return True
