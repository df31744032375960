"""PostgreSQL under many threads, and beside a worker that has frozen."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, select, text

from memline.domain.work import Stage
from memline.errors import StoreError
from memline.store import users
from memline.store.queue import ledger
from memline.store.tables.ledger import events
from memline.store.tables.users import properties
from memline.store.transfer import user_rows
from tests.support.chats import chat, contents, ingest
from tests.support.inside import reading, store_of

pytestmark = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def test_a_frozen_transaction_loses_its_locks_and_commits_nothing(memline, open_memline, clock):
    memline.publish(chat("I keep three beehives."))
    frozen = store_of(open_memline(database_idle_seconds=1))

    def freeze_while_others_work():
        with frozen.write() as connection:
            ledger.claim(connection, Stage.EXTRACT, now=clock.now, until=clock.now, holder="frozen", limit=1)
            users.lock(connection, "default")
            others.submit(ingest, memline, chat("We deploy on Tuesdays.", id="c2")).result(timeout=60)

    with ThreadPoolExecutor(1) as others, pytest.raises(StoreError):
        freeze_while_others_work()

    assert sorted(contents(memline.memories())) == ["I keep three beehives.", "We deploy on Tuesdays."]
    with frozen.read() as connection:
        assert connection.scalars(select(events.c.holder)).all() == [None, None]


def test_so_does_one_that_freezes_between_the_rows_of_a_statement(memline, open_memline):
    frozen = store_of(open_memline(database_idle_seconds=1))

    class FreezingRows(list):
        def __iter__(self):
            yield from self[:2]
            others.submit(memline.publish, chat("We deploy on Tuesdays.")).result(timeout=60)
            yield from self[2:]

    def freeze_while_others_work():
        with frozen.write() as connection:
            users.lock(connection, "default")
            event.listen(
                connection,
                "before_cursor_execute",
                lambda _, __, statement, rows, *___: (statement, FreezingRows(rows)),
                retval=True,
            )
            connection.execute(properties.insert(), [{"name": name, "value": ""} for name in "abc"])

    with ThreadPoolExecutor(1) as others, pytest.raises(StoreError):
        freeze_while_others_work()

    assert memline.status().events["pending"] == 1


def test_a_snapshot_may_wait_for_a_slow_reader(memline, open_memline):
    memline.status()
    with user_rows.snapshot(store_of(open_memline(database_idle_seconds=1))) as connection:
        time.sleep(1.2)
        assert connection.scalar(text("SELECT 1")) == 1


def test_a_connection_that_the_server_has_just_closed_is_replaced(memline, postgres):
    with reading(memline) as connection:
        backend = connection.scalar(text("SELECT pg_backend_pid()"))
    postgres.execute(f"SELECT pg_terminate_backend({backend}, 60000)")

    assert memline.publish(chat("I keep three beehives.")).new_messages == 1


def test_many_threads_share_a_few_connections(database, claude, open_memline):
    memline = open_memline(database_connections=2, concurrency=16)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: memline.publish(chat(f"Shelf {n} holds jars.", id=f"c{n}")), range(24)))
    memline.drain()

    assert memline.status().events == {"pending": 0, "done": 24, "failed": 0}
    with reading(memline) as connection:
        opened = text("SELECT numbackends FROM pg_stat_database WHERE datname = current_database()")
        assert connection.scalar(opened) <= 2
