"""Opening a store."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from memline import MemlineError
from memline.store import schema
from memline.store.tables import whole_schema
from tests.support.inside import reading, writing


@pytest.mark.filterwarnings(
    "ignore:Did not recognize type 'vector'", "ignore:Couldn't determine database type"
)
def test_the_migrations_build_the_schema_that_the_code_describes(memline):
    with reading(memline) as connection:
        scripts = ScriptDirectory.from_config(schema.alembic_config(connection)).walk_revisions()
        # The full-text index is each database's own, and only the migration describes it.
        described = {"include_name": lambda name, *_: not str(name).startswith("excerpt_index")}

        assert compare_metadata(MigrationContext.configure(connection, opts=described), whole_schema()) == []
        assert tuple(script.revision for script in scripts)[::-1] == schema.REVISIONS


def test_no_migration_runs_code_that_is_written_for_a_later_schema():
    scripts = Path(schema.__file__).with_name("migrations").glob("versions/*.py")
    imported = {
        name for each in scripts for name in re.findall(r"(?:from|import) (memline\S*)", each.read_text())
    }
    assert imported == {"memline.store.types"}


def test_clients_that_start_together_create_one_store(database, open_memline):
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda client: client.status(), [open_memline() for _ in range(4)]))

    assert [report.events["done"] for report in reports] == [0] * 4


def test_a_store_from_a_newer_release_is_refused(memline, open_memline):
    with writing(memline) as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(MemlineError, match="newer memline"):
        open_memline().status()


def test_another_embedding_model_is_refused_with_the_command_that_moves_the_store(memline, open_memline):
    memline.remember("Our database is PostgreSQL")

    with pytest.raises(MemlineError, match="memline reembed"):
        open_memline(embedding_model="all-MiniLM-L6-v2").recall("database")


def test_a_file_that_is_no_database_is_named_and_left_alone(home, open_memline):
    home.mkdir()
    (home / "memline.db").write_text("my notes " * 100)

    with pytest.raises(MemlineError, match=r"memline\.db cannot be used: file is not a database"):
        open_memline().status()
    assert (home / "memline.db").read_text() == "my notes " * 100
