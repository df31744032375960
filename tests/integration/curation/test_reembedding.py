"""A store moves to another embedding model in one switch, while it is in use."""

import pytest

from memline.config.settings import load_settings
from memline.curation import reembed
from memline.domain.work import Stage
from memline.errors import ConfigError, MemlineError
from memline.models.embedder import SentenceEmbedder
from memline.runtime.parts import Runtime
from memline.store.transfer import new_vectors
from tests.support.chats import chat, contents, everything_stored
from tests.support.commands import run
from tests.support.inside import reading, runtime_of, step
from tests.support.servers import sqlite_only

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["I keep bees", "I sail a small boat", "I play the oboe", "My bicycle is green", "I take quetiapine"]


@pytest.fixture(scope="module")
def second_embedder():
    return SentenceEmbedder(MODEL, load_settings().model_cache)


@pytest.fixture
def filled(memline, second_embedder, monkeypatch):
    load = Runtime.load_embedder
    monkeypatch.setattr(
        Runtime,
        "load_embedder",
        lambda runtime, name: second_embedder if name == MODEL else load(runtime, name),
    )
    monkeypatch.setattr(reembed, "BATCH", 2)
    for text in TEXTS:
        memline.remember(text)
    memline.remember("I live in Oslo", user="other")
    return memline


def add_references(memline):
    memline.add_entities({"Kestrel": "The billing service, which sends invoices."}, project="shop")
    memline.add_document("Queues", "# Cost\n\nKafka would cost five times as much as RabbitMQ does.")


def all_vectors_come_from(embedder, memline):
    import numpy as np

    with runtime_of(memline).open_database().read() as connection:
        tables = [column.table for column in new_vectors.vector_columns().values()]
        rows = [row for table in tables for row in connection.execute(table.select())]
    fresh = embedder.embed([row.content for row in rows])
    return all(np.frombuffer(row.vector, "<f4") @ each > 0.99 for row, each in zip(rows, fresh, strict=True))


def interrupt(done, total):
    raise KeyboardInterrupt


def test_the_store_works_on_the_new_model_and_refuses_the_old(filled, open_memline, second_embedder):
    old = open_memline()
    assert old.recall("honey")

    assert filled.reembed("all-MiniLM-L6-v2") == 6

    assert all_vectors_come_from(second_embedder, filled)
    assert contents(filled.recall("honey"))[0] == "I keep bees"
    assert contents(open_memline(embedding_model=MODEL).recall("Norway", user="other")) == ["I live in Oslo"]
    for stale in (lambda: old.recall("honey"), open_memline().memories):
        with pytest.raises(ConfigError, match="memline reembed"):
            stale()
    assert filled.reembed(MODEL) == 0


def test_the_command_moves_entities_and_documents_too_and_its_advice_works(filled, home, second_embedder):
    add_references(filled)

    said = run("reembed", "all-MiniLM-L6-v2").stdout

    assert "Replaced 10 vectors" in said
    assert all_vectors_come_from(second_embedder, filled)
    assert "MEMLINE_EMBEDDING_MODEL" in run("list", expect=1).stderr
    home.mkdir(exist_ok=True)
    (home / "memline.toml").write_text(next(line for line in said.splitlines() if " = " in line))
    assert "Kestrel" in run("context", "Who sends the invoices?", "--project", "shop").stdout


@sqlite_only
def test_an_interrupted_run_leaves_the_old_model_working_and_resumes(filled, open_memline, loaded_embedder):
    with pytest.raises(KeyboardInterrupt):
        filled.reembed(MODEL, on_progress=interrupt)
    assert all_vectors_come_from(loaded_embedder, filled)
    assert contents(filled.recall("honey"))[0] == "I keep bees"

    seen = []
    open_memline(embedding_model=MODEL).reembed(MODEL, on_progress=lambda *progress: seen.append(progress))

    assert seen[-1] == (4, 4)


@pytest.mark.parametrize("written", [1, 4])
def test_what_is_written_meanwhile_is_caught_up(filled, open_memline, second_embedder, written):
    waiting = [f"Locker {n} is mine" for n in range(written)]

    def write_meanwhile(done, total):
        while waiting and done == total:
            open_memline().remember(waiting.pop())

    assert filled.reembed(MODEL, on_progress=write_meanwhile) == 6 + written
    assert all_vectors_come_from(second_embedder, filled)


def test_what_is_forgotten_meanwhile_is_not_staged_or_left_staged(filled):
    def forget_meanwhile(done, total):
        if done == 2:
            filled.forget([each.id for each in filled.memories()])
        assert not any(text in everything_stored(filled) for text in TEXTS)

    assert filled.reembed(MODEL, on_progress=forget_meanwhile) == 1


@sqlite_only
def test_an_event_that_was_embedded_before_the_switch_is_embedded_again(filled, second_embedder):
    filled.publish(chat("I grow yellow tomatoes."))
    for stage in list(Stage)[:-1]:
        step(filled, stage)

    filled.reembed(MODEL)
    filled.drain()

    assert "I grow yellow tomatoes." in contents(filled.memories())
    assert all_vectors_come_from(second_embedder, filled)


def test_a_model_that_cannot_be_loaded_changes_nothing(open_memline, tmp_path):
    memline = open_memline(model_cache=tmp_path / "cache")
    before = everything_stored(memline)

    with pytest.raises(MemlineError):
        memline.reembed(str(tmp_path))
    assert everything_stored(memline) == before


def test_every_vector_column_has_its_text_beside_it():
    columns = new_vectors.vector_columns()

    assert "wordings.vector" in columns
    assert all("content" in column.table.c for column in columns.values())


@sqlite_only
def test_historys_vectors_are_made_again(filled, second_embedder):
    import numpy as np

    filled.publish({"messages": [{"role": "assistant", "content": "The socket stayed open."}]})
    filled.drain()

    filled.reembed(MODEL)

    with reading(filled) as connection:
        stored = np.frombuffer(connection.exec_driver_sql("SELECT vector FROM excerpts").scalar_one(), "i1")
    [wanted] = second_embedder.embed(["The socket stayed open."])
    assert wanted @ stored / np.linalg.norm(stored) > 0.99
