"""The slowest SQL statements that everyday calls run on a large store, on both databases.

python -m benchmarks.history.statements HOME [--slower-than MILLISECONDS]

HOME is a store that `benchmarks.history.growth --folder` has kept. Only copies of it are changed.
A plan that grows faster than the store shows here as a slow statement.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import event

from benchmarks.performance import workload
from memline import Memline
from tests.support.servers import Postgres


def _calls(memline: Memline) -> Iterator[tuple[str, Callable[[], object]]]:
    first, second = (each.id for each in memline.memories(limit=2))
    kept = memline.conversations(limit=1)[0]
    question, arriving = "Why did the build fail?", next(workload.conversations()) | {"user": "default"}
    yield "publish", lambda: (memline.publish(arriving), memline.drain())
    yield "remember", lambda: memline.remember("We deploy on Tuesdays.")
    yield "recall", lambda: memline.recall(question)
    yield "context", lambda: memline.context(question, excerpts=True, project=kept.project, timeout=60)
    yield "overview", lambda: memline.context(project=kept.project, timeout=60)
    yield "search", lambda: memline.search(question)
    yield "search of a period", lambda: memline.search("What did we do in February?")
    yield "browse", lambda: memline.browse("word17")
    yield "conversation", lambda: memline.conversation(kept.conversation_id)
    for name in ("memories", "conversations", "changes", "events"):
        yield name, lambda name=name: getattr(memline, name)(limit=50)
    for name in ("profile", "projects", "review_list", "review_count", "status"):
        yield name, getattr(memline, name)
    for name in ("get", "history", "lineage", "pin", "confirm"):
        yield name, lambda name=name: getattr(memline, name)(first)
    yield "edit", lambda: memline.edit(first, content="Our cache lives in Valkey.")
    yield "metrics", memline.admin.metrics
    yield "maintain", memline.maintain
    yield "export", lambda: memline.export(io.StringIO(), format="csv")
    yield "forget", lambda: memline.forget(second)
    yield "forget_conversation", lambda: memline.forget_conversation(kept.conversation_id)


def _time_statements(memline: Memline) -> dict[str, tuple[float, str]]:
    """Each statement's longest time in milliseconds, and the call that ran it then."""
    longest: dict[str, tuple[float, str]] = {}
    engine, running, began = memline._runtime.database._engine, "", 0.0

    @event.listens_for(engine, "before_cursor_execute")
    def start(*_: Any) -> None:
        nonlocal began
        began = time.perf_counter()

    @event.listens_for(engine, "after_cursor_execute")
    def end(connection: Any, cursor: Any, statement: str, values: Any, *_: Any) -> None:
        nonlocal began
        if memline.admin.is_sqlite and statement.startswith(("SELECT", "WITH")):
            # SQLite does the work as rows are fetched, which the caller has yet to do.
            began = time.perf_counter()
            cursor.connection.execute(statement, values).fetchall()
        milliseconds = 1000 * (time.perf_counter() - began)
        longest[statement] = max(longest.get(statement, (0, "")), (milliseconds, running))

    for running, call in _calls(memline):  # noqa: B007 - `end` reads it
        call()
    return longest


def _report(memline: Memline, name: str, least: float) -> None:
    with memline:
        longest = _time_statements(memline)
    print(f"{name}: {len(longest)} statements")
    for statement, (milliseconds, call) in sorted(longest.items(), key=lambda each: each[1], reverse=True):
        if milliseconds > least:
            print(f"  {milliseconds:6.0f} ms  {call}: {' '.join(statement.split())}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--slower-than", type=float, default=50)
    options = parser.parse_args()
    settings: dict[str, Any] = {"extractor": "local", "rerank": False, "broker_url": None}
    with tempfile.TemporaryDirectory(prefix="memline-statements-") as home, Postgres() as postgres:
        url = postgres.new_database()
        with Memline(home=options.home, database_url=None) as original:
            original.admin.back_up(Path(home, "memline.db"))
            original.admin.copy_store(url)
        with Memline(home=home, database_url=url) as copy, copy._runtime.database.write() as connection:
            connection.exec_driver_sql("ANALYZE")
        _report(Memline(home=home, database_url=url, **settings), "postgresql", options.slower_than)
        _report(Memline(home=home, database_url=None, **settings), "sqlite", options.slower_than)


if __name__ == "__main__":
    main()
