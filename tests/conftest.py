import gc
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from memline import Memline
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import load_settings
from memline.models.embedder import SentenceEmbedder
from memline.runtime.parts import Runtime
from memline.store import schema
from memline.store.database import Database
from tests.support.chats import Clock
from tests.support.fake_claude import FakeClaude
from tests.support.models import loaded_once
from tests.support.processes import Services
from tests.support.servers import Postgres, Redis

SETTING_PREFIXES = ("MEMLINE_", "ANTHROPIC_", "CLAUDE_CODE_", "OPENAI_", "AWS_", "GOOGLE_", "CLOUD_ML_")
# The clouds' libraries must never ask a metadata service for credentials. Google's reads this on import.
os.environ["NO_GCE_CHECK"] = "true"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# As the command does: by default, much of a large process's time goes on looking for garbage.
gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's store, settings or key. Only the model cache is shared."""
    for name in list(os.environ):
        if name.startswith(SETTING_PREFIXES) and name != "MEMLINE_MODEL_CACHE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("MEMLINE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    # What a hook starts leaves as soon as its work is done.
    monkeypatch.setenv("MEMLINE_RESIDENT_MINUTES", "0")
    # A slow machine must not be taken for a store that does not answer.
    monkeypatch.setenv("MEMLINE_CONTEXT_TIMEOUT_SECONDS", "60")
    return tmp_path / "home"


@pytest.fixture(scope="session", autouse=True)
def shared_models():
    with loaded_once(load_settings().model_cache):
        yield


@pytest.fixture(scope="session")
def loaded_embedder():
    return SentenceEmbedder(DEFAULT_EMBEDDING_MODEL, load_settings().model_cache)


@pytest.fixture
def open_memline(loaded_embedder, monkeypatch):
    """Opens clients that close with the test. They share one copy of the real embedding model."""
    load = Runtime.load_embedder
    monkeypatch.setattr(
        Runtime,
        "load_embedder",
        lambda runtime, name: loaded_embedder if name == loaded_embedder.name else load(runtime, name),
    )
    opened = []

    def open_one(**options):
        opened.append(Memline(**options))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    with closing(Database(None, tmp_path_factory.mktemp("template") / "home")) as store:
        schema.ensure_current(store)
    return Path(store.name).parent


@pytest.fixture(scope="session")
def postgres_template(postgres, tmp_path_factory):
    with closing(Database(postgres.new_database(), tmp_path_factory.getbasetemp())) as store:
        schema.ensure_current(store)
    return store.url.database


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, home, monkeypatch):
    """Runs the test on each database, child processes included.

    A test that uses `memline` gets a copy of an empty store, to spare migrating one. Others get no store.
    """
    fixture, migrated = request.getfixturevalue, "memline" in request.fixturenames
    if request.param == "postgresql":
        template = fixture("postgres_template") if migrated else "template1"
        monkeypatch.setenv("MEMLINE_DATABASE_URL", fixture("postgres").next_database(template))
    elif migrated:
        shutil.copytree(fixture("sqlite_template"), home, dirs_exist_ok=True)
    return request.param


@pytest.fixture
def claude(monkeypatch):
    """The fake model service, with the environment pointing at it."""
    # It speaks plain HTTP, and each client would spend a tenth of a second reading this bundle.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with FakeClaude() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memline(database, claude, clock, open_memline):
    """The Claude back end with scripted answers and a clock that stands still, on each database."""
    return open_memline(clock=clock)


@pytest.fixture
def keyless(clock, open_memline):
    """The local back end, on SQLite."""
    return open_memline(clock=clock, extractor="local")


@pytest.fixture
def redis(monkeypatch):
    """A broker, with the environment pointing at it and at a quick sweeper."""
    with Redis() as server:
        monkeypatch.setenv("MEMLINE_BROKER_URL", server.url)
        monkeypatch.setenv("MEMLINE_SWEEP_SECONDS", "0.5")
        yield server


@pytest.fixture
def services(tmp_path):
    with Services(tmp_path / "services.log") as started:
        yield started
