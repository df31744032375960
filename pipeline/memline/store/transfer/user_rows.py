"""Reading out every row that users own, and putting such rows into another store."""

import secrets
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Connection, Table, exc, select

from memline.domain.work import Priority, State
from memline.errors import InvalidInputError
from memline.store.database import Database
from memline.store.memories import older_rows
from memline.store.owners import owned_by
from memline.store.tables import whole_schema
from memline.store.tables.ledger import events, fingerprints
from memline.store.tables.memories import tombstones
from memline.store.tables.spend import runs
from memline.store.tables.users import users
from memline.store.types import Time
from memline.store.users import lock

Values = dict[str, Any]

# Credentials, and work that only the store that began it can finish.
_LEFT_OUT = frozenset({"api_keys", "sign_ins", "staged_vectors"})
_ROWS_AT_ONCE = 500


def tables() -> dict[str, Table]:
    """Each table comes after those whose ids it holds."""
    owned = [
        t for t in whole_schema().sorted_tables if t.name not in _LEFT_OUT and owned_by(t, "") is not None
    ]
    return {table.name: table for table in (users, events, *owned)}


def column_types(table: Table) -> dict[str, Any]:
    """The Python type of each column's values."""
    types: dict[str, Any] = {}
    for column in table.c:
        if isinstance(column.type, JSON):
            types[column.name] = Any
        else:
            kind: Any = datetime if isinstance(column.type, Time) else column.type.python_type
            types[column.name] = kind | None if column.nullable else kind
    return types


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """Every statement sees the store as it was at the first. Writers are not held up."""
    with database.read() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
            # Whoever takes the rows may be slow, and this holds no lock that a worker needs.
            connection.exec_driver_sql(
                "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL tcp_user_timeout = 0"
            )
        yield connection


def rows(connection: Connection, user: str | None) -> Generator[tuple[str, Values], None, None]:
    """One user's rows or, with None, everyone's."""
    for name, table in tables().items():
        query = select(table).order_by(*table.primary_key)
        if user is not None and (owned := owned_by(table, user)) is not None:
            query = query.where(owned)
        elif "user_id" in table.c:
            query = query.where(table.c.user_id.is_not(None))
        if table is runs:
            query = query.where(runs.c.id.in_(select(events.c.run_id).filter_by(state=State.PENDING)))
        with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as found:
            for row in found:
                yield name, dict(zip(table.c.keys(), row, strict=True))


class Loader:
    """Inserts rows in the order that `rows` gives. Rows that a database numbers are numbered afresh."""

    def __init__(self, connection: Connection, now: datetime) -> None:
        self._connection = connection
        self._now = now
        self._tables = tables()
        self._referred_to = {events} | {k.column.table for t in self._tables.values() for k in t.foreign_keys}
        self._new_ids: defaultdict[Table, dict[int, int]] = defaultdict(dict)
        self._old_event_ids: list[int] = []
        self._new_runs: dict[str, str] = {}
        self._waiting: list[Values] = []
        self._waiting_for = users

    def load(self, given: Iterable[tuple[str, Values]]) -> Counter[str]:
        """Returns how many rows each table got. The caller rolls back after an error."""
        counts: Counter[str] = Counter()
        try:
            for name, row in given:
                self._add(self._tables[name], dict(row))
                counts[name] += 1
            self._flush()
            older_rows.fill_in(self._connection)
        except (exc.IntegrityError, exc.DataError, OverflowError):
            raise InvalidInputError(
                "its rows do not fit together, so lines are missing, repeated or changed; export it again"
            ) from None
        return counts

    def _add(self, table: Table, row: Values) -> None:
        if table is not self._waiting_for or len(self._waiting) >= _ROWS_AT_ONCE:
            self._flush()
            self._waiting_for = table
        if table is users:
            self._add_user(row)
            return
        if table is runs:
            terms = {name: row[name] for name in ("started_at", "max_cost", "cost")}
            self._connection.execute(runs.update().filter_by(id=self._new_runs.get(row["id"])).values(terms))
            return
        self._renumber(table, row)
        number = table.autoincrement_column
        if number is not None and table in self._referred_to:
            old_id = row.pop(number.name)
            inserted = self._connection.execute(table.insert().returning(number), row)
            self._new_ids[table][old_id] = inserted.scalar_one()
            self._old_event_ids += [old_id] if table is events else []
        else:
            self._waiting.append({k: v for k, v in row.items() if number is None or k != number.name})

    def _add_user(self, row: Values) -> None:
        """Their hashes are keyed by their salt, so two lots of one user's rows cannot be mixed."""
        connection, user = self._connection, lock(self._connection, row["id"])
        for table in self._tables.values():
            if "user_id" in table.c and connection.scalar(
                select(table.c.user_id).filter_by(user_id=user.id).limit(1)
            ):
                raise InvalidInputError(
                    f"this store already has memories, events or forgetting of the user {user.id!r}; "
                    "import into a store that has none, such as a new MEMLINE_HOME"
                )
        changes = max(row["changes"], user.changes) + 1
        connection.execute(users.update().filter_by(id=user.id), row | {"changes": changes})

    def _renumber(self, table: Table, row: Values) -> None:
        for key in table.foreign_keys:
            if key.column is key.column.table.autoincrement_column:
                row[key.parent.name] = self._new_ids[key.column.table].get(row[key.parent.name])
        event_ids = self._new_ids[events]
        if table is events:
            row |= {"part_of": event_ids.get(row["part_of"]), "due_at": self._now}
            row |= dict.fromkeys(("lease", "holder", "batch_id")) | {"run_id": self._run_for(row)}
        elif table is fingerprints:
            row["event_id"] = event_ids.get(row["event_id"])
        elif table is tombstones and row["last_event_id"] is not None:
            # It must still part the events that were on their way from those that came after.
            before = bisect_right(self._old_event_ids, row["last_event_id"])
            row["last_event_id"] = event_ids[self._old_event_ids[before - 1]] if before else 0

    def _run_for(self, event: Values) -> str | None:
        """Unfinished work keeps its backfill's cap. If the export lacks that, it may spend nothing."""
        if not event["run_id"] or (event["state"], event["priority"]) != (State.PENDING, Priority.BACKFILL):
            return None
        if event["run_id"] not in self._new_runs:
            run = {"id": secrets.token_hex(8), "user_id": event["user_id"], "started_at": self._now}
            self._connection.execute(runs.insert(), run | {"max_cost": 0, "cost": 0, "read_to_end": True})
            self._new_runs[event["run_id"]] = run["id"]
        return self._new_runs[event["run_id"]]

    def _flush(self) -> None:
        if self._waiting:
            self._connection.execute(self._waiting_for.insert(), self._waiting)
            self._waiting = []
