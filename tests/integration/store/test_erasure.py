"""Forgetting reaches every table and the bytes of the file, and nobody else's rows."""

import io
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from memline.domain.memory import MemoryType, Origin
from memline.domain.records import Record, Saying, Wording
from memline.index.arrays import Index
from memline.ingest.erasure import wiper
from memline.store import users
from memline.store.erasure import free_pages
from memline.store.history.full_text import Terms
from memline.store.owners import owned_by
from memline.store.tables import whole_schema
from memline.text.terms import keywords
from tests.support.chats import chat, everything_stored, ingest, same_start_replaces
from tests.support.inside import reading, runtime_of, store_of, writing
from tests.support.servers import eventually

DOCUMENT = "The {0} report finds that sales rose in spring.\n\nThe {0} team will hire two people next year."


def fill(memline, user, word, project):
    """Put the word in every kind of record."""
    where = {"user": user, "project": project}
    said = [f"Our {word} database is {name}." for name in ("MySQL", "PostgreSQL")]
    ingest(memline, chat(*said, id=f"{word}-chat", title=word, **where))
    memline.edit(memline.remember(f"I keep {word} bees", tags=[word], **where).id, reason=word, user=user)
    memline.add_entities({f"{word} service": f"Bills the {word} customers."}, **where)
    memline.add_document(f"{word} report", DOCUMENT.format(word), **where)


def on_disk(memline):
    """Read by another process, because closing a file here would drop SQLite's locks on it."""
    store = Path(store_of(memline).name)
    files = map(str, store.parent.glob(f"{store.name}*"))
    script = (
        "import sys, pathlib; [sys.stdout.buffer.write(pathlib.Path(f).read_bytes()) for f in sys.argv[1:]]"
    )
    return subprocess.run([sys.executable, "-c", script, *files], capture_output=True, check=True).stdout


@contextmanager
def another_process(memline, *, mid_read):
    script = (
        "import sqlite3, sys; store = sqlite3.connect(sys.argv[1]); store.execute(sys.argv[2]);"
        "store.execute('SELECT * FROM wordings').fetchall(); print(flush=True); sys.stdin.read()"
    )
    command = [
        sys.executable,
        "-c",
        script,
        store_of(memline).name,
        "BEGIN" if mid_read else "SELECT 1",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def exported_rows(memline, user):
    memline.export(out := io.StringIO(), user=user)
    return out.getvalue()


@pytest.mark.parametrize("how", ["user", "project"])
def test_one_is_forgotten_and_the_other_is_untouched(memline, claude, database, how):
    claude.judge = same_start_replaces
    fill(memline, "%", "zanzibar", "zanzibar-project")
    fill(memline, "kept", "timbuktu", "zanzibar-project" if how == "project" else None)
    memline.publish(
        chat("The zanzibar launch is late.", id="unfinished", user="%", project="zanzibar-project")
    )
    memline.create_key(user="%", name="a laptop")
    untouched = exported_rows(memline, "kept")

    erasure = (
        memline.forget_user("%") if how == "user" else memline.forget_project("zanzibar-project", user="%")
    )

    assert (erasure.memories, erasure.events, erasure.wiped) == (3, 1, database == "sqlite")
    assert exported_rows(memline, "kept") == untouched
    assert len(memline.keys(user="%")) == (how == "project")
    assert "zanzibar" not in exported_rows(memline, "%")
    word = "zanzibar" if how == "user" else "zanzibar "
    assert word not in everything_stored(memline)
    if database == "sqlite":
        assert b"timbuktu" in (raw := on_disk(memline))
        assert word.encode() not in raw


def test_every_table_is_either_a_users_or_known_to_hold_nothing_of_theirs():
    """Forgetting and export find a user's rows by `user_id`, or by a key that cascades from such a row."""
    tables = whole_schema().sorted_tables
    unowned = {table.name for table in tables if owned_by(table, "someone") is None}
    hanging = [table for table in tables if "user_id" not in table.c and table.name not in unowned]

    assert unowned <= {"batches", "heartbeats", "jobs", "measures", "pauses", "properties", "usage"}
    assert all(key.ondelete == "CASCADE" for table in hanging for key in table.foreign_keys)


def test_copies_that_sqlite_leaves_when_it_rebalances_pages_are_wiped(open_memline, clock):
    memline, chance = open_memline(clock=clock), random.Random(1)
    with runtime_of(memline).editing("default", actor="test") as editor:
        for number in range(1500):
            key, text = f"{number:012x}", f"<{number}>" + "x" * chance.randint(20, 600)
            said = {"origin": Origin.REMEMBER, "type": MemoryType.FACT, "confidence": 1, "said_at": clock()}
            record = Record(id=key, project=None, stored_at=clock())
            record.wordings[key] = Wording(id=key, digest=key, content=text, tags=[], vector=bytes(4))
            record.sayings[key] = Saying(id=key, wording_id=key, quote=text, **said)
            editor.add(record)
        editor.save()
    gone = chance.sample(range(1500), 1100)

    for some in (gone[:700], gone[700:]):
        memline.forget([f"{number:012x}" for number in some])

    raw = on_disk(memline)
    assert {number for number in range(1500) if b"<%d>xxx" % number not in raw} == set(gone)


def test_the_files_are_clean_while_another_process_has_the_store_open(keyless):
    memory = keyless.remember("I take quetiapine")
    assert b"quetiapine" in on_disk(keyless)

    with another_process(keyless, mid_read=False):
        assert keyless.forget(memory.id).wiped
        assert b"quetiapine" not in on_disk(keyless)


def test_a_reader_that_holds_the_old_pages_is_owned_up_to(keyless, monkeypatch):
    monkeypatch.setattr(free_pages, "READER_PATIENCE_MS", 50)
    memory = keyless.remember("I take quetiapine")

    with another_process(keyless, mid_read=True):
        assert not keyless.forget(memory.id).wiped
        assert b"quetiapine" in on_disk(keyless)

    assert free_pages.wipe(store_of(keyless))
    assert b"quetiapine" not in on_disk(keyless)


@pytest.fixture
def large(keyless, monkeypatch):
    """Its store counts as too large to rewrite while a person waits."""
    monkeypatch.setattr(free_pages, "SMALL_BYTES", 0)
    monkeypatch.setattr(wiper, "QUIET_SECONDS", 0.05)
    return keyless


def test_a_large_store_is_zeroed_at_once_and_rewritten_by_another_process(large):
    large.publish(chat("I take quetiapine"))
    memory = large.remember("I take quetiapine")
    with reading(large) as connection:
        indexed = Terms(users.get(connection, "default")).of(keywords("quetiapine")[0]).encode()
    assert indexed in on_disk(large)

    erasure = large.forget(memory.id)

    assert (erasure.wiped, erasure.wiping) == (False, True)
    eventually(lambda: not free_pages.open_request(store_of(large)))
    assert b"quetiapine" not in (raw := on_disk(large))
    assert indexed not in raw


def test_maintenance_finishes_a_wipe_whose_process_died(large, monkeypatch):
    monkeypatch.setattr(wiper, "start", (started := []).append)
    for text in ("I take quetiapine", "I keep bees"):
        large.forget(large.remember(text).id)
    assert len(started) == 1
    assert b"quetiapine" not in on_disk(large)
    assert free_pages.open_request(store_of(large))

    large.maintain()

    assert not free_pages.open_request(store_of(large))


def test_forgetting_reloads_no_index(keyless, monkeypatch):
    gone, kept = keyless.remember("I take quetiapine"), keyless.remember("I keep bees")
    keyless.recall("bees")
    monkeypatch.setattr(Index, "put", lambda *_: pytest.fail("the index was loaded again"))

    keyless.forget(gone.id)

    assert [hit.memory.id for hit in keyless.recall("bees or quetiapine")] == [kept.id]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_wipe_takes_the_text_out_of_the_tables_files_on_postgresql(database, open_memline):
    memline = open_memline(extractor="local")

    def files():
        with reading(memline) as connection:
            connection.exec_driver_sql("CHECKPOINT")
            own = "SELECT pg_read_binary_file(pg_relation_filepath(name)) FROM unnest(%s::regclass[]) name"
            return b"".join(connection.exec_driver_sql(own, (["wordings", "sources"],)).scalars())

    memline.forget(memline.remember("I take quetiapine").id)
    assert b"quetiapine" in files()

    memline.admin.wipe()

    assert b"quetiapine" not in files()


def test_recall_does_not_wait_for_a_frozen_writer(database, open_memline):
    memline = open_memline(extractor="local")
    memory = memline.remember("I keep bees")

    with writing(memline) as frozen:
        frozen.exec_driver_sql("UPDATE memories SET pinned = pinned")
        pool = ThreadPoolExecutor(1)
        hits = pool.submit(memline.recall, "bees").result(timeout=20)
    pool.shutdown()

    assert [hit.memory.id for hit in hits] == [memory.id]


def test_a_summary_that_is_being_written_does_not_bring_it_back(database, claude, clock, open_memline):
    memline = open_memline(clock=clock, summary_threshold=2)
    ids = [memline.remember(text, tags=["me"]).id for text in ("I keep bees", "I sail", "I take quetiapine")]

    def forget_meanwhile(topic, statements, max_words):
        memline.forget(ids.pop())
        return " ".join(statements)

    claude.summarise = forget_meanwhile
    memline.maintain()

    assert len(ids) == 2
    assert "quetiapine" not in everything_stored(memline)


def test_the_full_text_index_keeps_no_term_of_what_was_forgotten(keyless):
    keyless.publish(chat("Is the zebra well?"))
    keyless.publish(chat("Is the okapi well?", id="c2"))
    with reading(keyless) as connection:
        terms = Terms(users.get(connection, "default"))
    # The index leaves out the start that a term shares with the one before it.
    zebra, okapi = (terms.of(word)[2:].encode() for word in ("zebra", "okapi"))

    keyless.forget_conversation("c1")

    assert (zebra in on_disk(keyless), okapi in on_disk(keyless)) == (False, True)
