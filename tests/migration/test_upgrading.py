"""A migration is applied whole or not at all."""

import pytest
from sqlalchemy import inspect

from memline import MemlineError
from memline.store import schema
from tests.support.chats import contents, everything_stored
from tests.support.inside import reading
from tests.support.processes import run

SCRIPT = """
from alembic import op

revision, down_revision = "next", "{last}"

def upgrade():
    op.execute("CREATE TABLE newcomer (id INTEGER)")
    op.execute("ALTER TABLE users ADD COLUMN nickname TEXT")
    op.execute("UPDATE wordings SET content = 'Rewritten.'")
    {ending}
"""


@pytest.fixture
def next_release(monkeypatch, tmp_path):
    """Adds a migration that changes tables and rows, and then runs the given line."""
    configured = schema.alembic_config

    def with_extra_folder(connection):
        config = configured(connection)
        config.set_main_option("path_separator", "newline")
        versions = f"{config.get_main_option('script_location')}/versions"
        config.set_main_option("version_locations", f"{versions}\n{tmp_path}")
        return config

    def add(ending):
        (tmp_path / "next.py").write_text(SCRIPT.format(last=schema.REVISIONS[-1], ending=ending))
        monkeypatch.setattr(schema, "alembic_config", with_extra_folder)
        monkeypatch.setattr(schema, "REVISIONS", (*schema.REVISIONS, "next"))

    return add


def state_of(memline):
    with reading(memline) as connection:
        tables = inspect(connection)
        columns = [column["name"] for column in tables.get_columns("users")]
        return schema.revision_of(connection), tables.get_table_names(), columns, everything_stored(memline)


@pytest.mark.parametrize(
    ("ending", "error", "message"),
    [
        ("op.execute('DELETE FROM nowhere')", MemlineError, "left as it was"),
        ("raise KeyboardInterrupt", KeyboardInterrupt, None),
    ],
)
def test_a_failed_migration_leaves_the_store_as_it_was(
    memline, open_memline, next_release, ending, error, message
):
    memline.remember("I keep three beehives.")
    before = state_of(memline)
    next_release(ending)

    with pytest.raises(error, match=message):
        open_memline().status()

    assert state_of(memline) == before


def test_a_migration_that_succeeds_is_kept(memline, open_memline, next_release):
    memline.remember("I keep three beehives.")
    next_release("pass")

    assert contents(open_memline().memories()) == ["Rewritten."]
    assert state_of(memline)[0] == "next"


def test_the_command_creates_the_store_and_may_be_run_again():
    assert "is now at revision" in run("migrate").stdout
    assert "was already at revision" in run("migrate").stdout
