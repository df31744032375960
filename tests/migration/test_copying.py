"""A store that is moved, or restored from a backup, is whole and carries on."""

import os
import shutil
import subprocess

import pytest
from sqlalchemy import select

from memline import MemlineError
from memline.store.tables import whole_schema
from memline.store.transfer import store_copy
from tests.support.chats import chat, contents, ingest, same_start_replaces
from tests.support.inside import reading, store_of, writing
from tests.support.processes import run

OLD = chat(
    "Our database is MySQL.", "我的猫叫小白。", "I take quetiapine every night.", id="old", at="2026-01-01"
)
NEW = chat("Our database is PostgreSQL.", id="new")


@pytest.fixture
def used(memline, claude, clock):
    """A store with a key, a tombstone and a pending event, whose newer events have been pruned."""
    claude.judge = same_start_replaces
    memline.key = memline.create_key(user="default")
    memline.publish(chat("We deploy on Tuesdays.", id="pending"))
    claude.fail_next("refusal")
    memline.drain()
    ingest(memline, OLD)
    [last] = ingest(memline, NEW)
    memline.last_event_id = last.event_id
    memline.forget([each.id for each in memline.memories() if "quetiapine" in each.content])
    clock.advance(days=40)
    memline.maintain()
    memline.retry()
    return memline


def rows(memline):
    with reading(memline) as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table)).all()))
            for table in whole_schema().sorted_tables
        }


def assert_carries_on(copy, original):
    assert rows(copy) == rows(original)
    assert all(rows(copy)[name] for name in ("api_keys", "events", "fingerprints", "tombstones", "usage"))
    assert (
        copy.recall("which database?", touch=False) == original.recall("which database?", touch=False) != []
    )
    assert copy.search("小白") == original.search("小白") != []
    assert copy.publish(NEW).new_messages == 0
    [receipt] = ingest(copy, chat("Our database is SQLite.", id="later", at="2026-06-01"))
    assert receipt.event_id > original.last_event_id
    assert set(contents(copy.memories())) == {
        "Our database is SQLite.",
        "We deploy on Tuesdays.",
        "我的猫叫小白。",
    }
    copy.forget([copy.memories()[0].id])
    assert copy.revoke_key(original.key).user == "default"


def test_a_store_moves_to_the_other_database_with_everything_in_it(
    used, database, postgres, open_memline, clock, tmp_path
):
    url = postgres.new_database() if database == "sqlite" else f"sqlite:///{tmp_path}/copy.db"

    assert "Copied 3 memories of 1 user" in run("copy-store", url).stdout

    assert_carries_on(open_memline(database_url=url, clock=clock), used)


def test_only_a_target_that_holds_nothing_of_anyones_is_accepted(memline, open_memline, postgres):
    memline.remember("I keep three beehives.")
    memline.maintain()
    target = open_memline(database_url=postgres.new_database())
    target.maintain()
    store_copy.copy(store_of(memline), store_of(target))
    target.remember("We deploy on Tuesdays.")
    before = rows(target)

    with pytest.raises(MemlineError, match="is not empty"):
        store_copy.copy(store_of(memline), store_of(target))

    assert (rows(target), len(target.memories())) == (before, 2)


def test_a_row_that_the_target_refuses_leaves_it_empty(keyless, open_memline, postgres):
    keyless.remember("I keep three beehives.")
    with writing(keyless) as connection:
        connection.exec_driver_sql("UPDATE sources SET quote = quote || char(0)")
    target = open_memline(database_url=postgres.new_database())

    with pytest.raises(MemlineError, match=r"nothing was copied: a row of sources"):
        store_copy.copy(store_of(keyless), store_of(target))

    assert not any(rows(target).values())


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_sqlite_backup_taken_during_a_write_restores(used, open_memline, clock, tmp_path):
    file, restored = tmp_path / "backup.db", tmp_path / "restored"
    with writing(used) as connection:
        connection.exec_driver_sql("DELETE FROM api_keys")
        run("backup", file)
        connection.exec_driver_sql("ROLLBACK")

    assert file.stat().st_mode & 0o077 == 0
    with pytest.raises(MemlineError, match="exists already"):
        store_copy.back_up(store_of(used), file)
    restored.mkdir()
    shutil.copy(file, restored / "memline.db")
    assert_carries_on(open_memline(home=restored, clock=clock), used)


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_postgresql_dump_restores(used, postgres, open_memline, clock):
    url = postgres.new_database()
    dump = [postgres.bin / "pg_dump", "--format=custom", os.environ["MEMLINE_DATABASE_URL"]]
    restore = [postgres.bin / "pg_restore", "--single-transaction", "--no-owner", "--dbname", url]

    subprocess.run(restore, input=subprocess.check_output(dump), check=True)

    assert_carries_on(open_memline(database_url=url, clock=clock), used)
