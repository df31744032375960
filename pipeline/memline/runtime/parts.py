"""The parts that one process works with. Each is built, and its libraries imported, at first use."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, runtime_checkable

from memline.backends import registry
from memline.backends.protocols import Backend
from memline.config.choice import LOCAL, Choice, binding_choice
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.settings import Settings
from memline.domain.timeline import Timeline
from memline.store import Connection, schema, users
from memline.store.database import Database
from memline.telemetry.recorder import Recorder
from memline.text.clock import Clock, utc_now

if TYPE_CHECKING:
    from memline.index.cache import IndexCache
    from memline.models.embedder import SentenceEmbedder
    from memline.runtime.broker import Broker
    from memline.store.memories.editor import Editor

Part = TypeVar("Part")


@runtime_checkable
class UserCache(Protocol):
    def drop(self, user_id: str) -> None: ...

    def drop_deleted(self, connection: Connection, user: users.User) -> None: ...


class Runtime:
    def __init__(self, settings: Settings, clock: Clock = utc_now) -> None:
        self.settings = settings
        self.clock = clock
        self.timeline = Timeline(settings.min_confidence, timedelta(days=settings.temporary_days))
        self._backend_offered = registry.offered(settings)
        self._choice = binding_choice(settings.home)
        self._parts: dict[object, Any] = {}
        self._building: dict[object, threading.Lock] = {}
        self._model_checked = False
        self._revision_recorded = False
        monitored = settings.record_metrics or settings.broker_url is not None
        self.recorder = Recorder(self.open_database, settings.monitor_seconds, enabled=monitored)

    def once(self, build: Callable[["Runtime"], Part]) -> Part:
        """The one part that `build` makes for this runtime. Threads that ask meanwhile wait for it."""
        with self._building.setdefault(build, threading.Lock()):
            if (part := self._parts.get(build)) is None:
                part = self._parts[build] = build(self)
        return cast(Part, part)

    @property
    def choice(self) -> Choice | None:
        """Read each time, so that a server or worker that is already running obeys a new one."""
        if (choice := binding_choice(self.settings.home)) != self._choice:
            self._choice = choice
            self._parts.pop(_backend, None)
        return choice

    @property
    def backend_name(self) -> str:
        """A process may always keep text on this machine. It never overrules the choice to send it."""
        choice = self.choice
        return choice.backend if choice and self.settings.extractor != LOCAL else self._backend_offered

    @property
    def backend_kind(self) -> registry.BackendKind:
        return registry.KINDS[self.backend_name]

    @property
    def daily_limit(self) -> float | None:
        limit, choice = self.settings.daily_spend_limit, self.choice
        if choice and choice.remote:
            return choice.daily_limit if limit is None else min(limit, choice.daily_limit)
        return limit

    @property
    def database(self) -> Database:
        database = self.open_database()
        if not self._model_checked:
            with database.read() as connection:
                self.check_embedding_model(users.embedding_model(connection))
            self._model_checked = True
        return database

    def open_database(self) -> Database:
        """The store, whichever model its vectors come from."""
        return self.once(_database)

    def migrate(self, database: Database) -> bool:
        """Create a store or bring it up to date. Returns whether it changed."""
        if schema.is_current(database):
            return False
        from memline.runtime.projects import carry_over

        schema.ensure_current(database)
        carry_over(database, self.timeline, self.clock())
        return True

    def check_embedding_model(self, stored: str | None) -> None:
        users.check_embedding_model(stored, self.settings.embedding_model)

    def follow_embedding_model(self, name: str) -> None:
        """Carry on with the model that the store has just been moved to."""
        self.settings = self.settings.model_copy(update={"embedding_model": name})
        for part in (_embedder, _indexes):
            self._parts.pop(part, None)
        if revision := self.embedder.revision:
            with self.open_database().write() as connection:
                users.adopt_model_revision(connection, name, revision)

    @contextmanager
    def editing(
        self, user: str, *, actor: str, durable: bool = False, now: datetime | None = None
    ) -> Iterator["Editor"]:
        """A transaction under the user's lock. The caller saves the editor before it ends."""
        from memline.store.memories.editor import Editor

        with self.database.write(durable=durable) as connection:
            yield Editor(connection, user, self.timeline, now or self.clock(), actor)
            embedder = None if self._revision_recorded else self._parts.get(_embedder)
            if embedder and (revision := embedder.revision):
                users.adopt_model_revision(connection, embedder.name, revision)
                self._revision_recorded = True

    @property
    def embedder(self) -> "SentenceEmbedder":
        return self.once(_embedder)

    def load_embedder(self, name: str) -> "SentenceEmbedder":
        from memline.models.embedder import SentenceEmbedder

        settings = self.settings
        with self.open_database().read() as connection:
            revision = users.model_revision(connection, name)
        return SentenceEmbedder(name, settings.model_cache, settings.model_threads, revision=revision)

    @property
    def backend(self) -> Backend:
        return self.once(_backend)

    @property
    def indexes(self) -> "IndexCache":
        return self.once(_indexes)

    @property
    def broker(self) -> "Broker | None":
        return self.once(_broker) if self.settings.broker_url else None

    def drop_cached(self, user: str) -> None:
        """Let go of whatever this process still holds of a user's text. It builds no part to do so."""
        for part in list(self._parts.values()):
            if isinstance(part, UserCache):
                part.drop(user)
        self._drop_recent_texts()

    def drop_deleted(self, user: str) -> None:
        """Let go of what the store no longer has. The rest stays, so that no question waits for a reload."""
        with self.database.read() as connection:
            current = users.get(connection, user)
            for part in list(self._parts.values()):
                if isinstance(part, UserCache):
                    part.drop_deleted(connection, current)
        self._drop_recent_texts()

    def _drop_recent_texts(self) -> None:
        for build in self._parts.keys() & {_embedder, _default_embedder}:
            self._parts[build].drop_recent()
        re.purge()  # A quote that had to be searched for loosely was compiled into a pattern.
        if database := self._parts.get(_database):
            database.drop_cached()
        if _backend in self._parts and not self.backend_kind.remote:
            from memline.backends import local

            local.drop_cached()

    def close(self) -> None:
        for build in [build for build in self._parts if build is not _database]:
            if hasattr(self._parts[build], "close"):
                self._parts.pop(build).close()
        self.recorder.close()
        if database := self._parts.get(_database):
            database.close()


def _database(runtime: Runtime) -> Database:
    database = Database.of(runtime.settings)
    try:
        runtime.migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def _embedder(runtime: Runtime) -> "SentenceEmbedder":
    return runtime.load_embedder(runtime.settings.embedding_model)


def _default_embedder(runtime: Runtime) -> "SentenceEmbedder":
    """The keyless heads were trained on the default model's vectors, whatever the store uses."""
    shared = runtime.settings.embedding_model == DEFAULT_EMBEDDING_MODEL
    return runtime.embedder if shared else runtime.load_embedder(DEFAULT_EMBEDDING_MODEL)


def _backend(runtime: Runtime) -> Backend:
    settings = runtime.settings
    if (kind := runtime.backend_kind).remote:
        from memline.store.spend import StoreMeter

        return kind.connect(settings, StoreMeter(runtime.database, runtime.clock, runtime.daily_limit))
    from memline.backends import local

    return local.build_backend(runtime.once(_default_embedder), settings.model_cache, settings.model_threads)


def _indexes(runtime: Runtime) -> "IndexCache":
    from memline.index.cache import IndexCache

    return IndexCache(runtime.settings.cached_memories)


def _broker(runtime: Runtime) -> "Broker":
    from memline.runtime.broker import Broker

    return Broker(str(runtime.settings.broker_url))
