"""The parts that one process works with. Each is built, and its libraries imported, at first use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from memline.backend import Backend
from memline.choice import LOCAL, Choice, binding_choice
from memline.clock import Clock, utc_now
from memline.config import Settings
from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.errors import ConfigError
from memline.monitoring.recorder import Recorder
from memline.store import schema, users
from memline.store.database import Database
from memline.timeline import Timeline

if TYPE_CHECKING:
    from memline.broker import Broker
    from memline.models.embedder import SentenceEmbedder
    from memline.recall.cache import IndexCache
    from memline.runner import Runner
    from memline.store.editor import Editor


class Runtime:
    def __init__(self, settings: Settings, clock: Clock = utc_now) -> None:
        self.settings = settings
        self.clock = clock
        self.timeline = Timeline(settings.min_confidence, timedelta(days=settings.temporary_days))
        chosen_by_key = "claude" if os.environ.get("ANTHROPIC_API_KEY", "").strip() else "local"
        self._backend_offered = chosen_by_key if settings.extractor == "auto" else settings.extractor
        self._choice = binding_choice(settings.home)
        self.one_question = False
        """Set by a command that embeds one text and ends, which then loads less of the model."""
        self._database: Database | None = None
        self._model_checked = False
        self._embedders: list[SentenceEmbedder] = []
        self._opening = threading.Lock()
        monitored = settings.record_metrics or settings.broker_url is not None
        self.recorder = Recorder(self.open_database, settings.monitor_seconds, enabled=monitored)

    @property
    def choice(self) -> Choice | None:
        """Read each time, so that a server or worker that is already running obeys a new one."""
        if (choice := binding_choice(self.settings.home)) != self._choice:
            self._choice = choice
            vars(self).pop("backend", None)
        return choice

    @property
    def backend_name(self) -> str:
        """A process may always keep text on this machine. It never overrules the choice to send it."""
        choice = self.choice
        return choice.backend if choice and self.settings.extractor != LOCAL else self._backend_offered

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
        with self._opening:
            if self._database is None:
                database = Database.of(self.settings)
                try:
                    schema.ensure_current(database)
                except BaseException:
                    database.close()
                    raise
                self._database = database
            return self._database

    def check_embedding_model(self, stored: str | None) -> None:
        wanted = self.settings.embedding_model
        if stored not in (None, wanted):
            raise ConfigError(
                f"this store's vectors come from {stored}, not {wanted}; set MEMLINE_EMBEDDING_MODEL "
                f"to match it, or move the store with `memline reembed {wanted}`"
            )

    def follow_embedding_model(self, name: str) -> None:
        """Carry on with the model that the store has just been moved to."""
        self.settings = self.settings.model_copy(update={"embedding_model": name})
        for part in ("embedder", "indexes"):
            vars(self).pop(part, None)

    @contextmanager
    def editing(
        self, user: str, *, actor: str, durable: bool = False, now: datetime | None = None
    ) -> Iterator["Editor"]:
        """A transaction under the user's lock. The caller saves the editor before it ends."""
        from memline.store.editor import Editor

        with self.database.write(durable=durable) as connection:
            yield Editor(connection, user, self.timeline, now or self.clock(), actor)

    @cached_property
    def embedder(self) -> "SentenceEmbedder":
        self._embedders.append(embedder := self.load_embedder(self.settings.embedding_model))
        return embedder

    def load_embedder(self, name: str) -> "SentenceEmbedder":
        from memline.models.embedder import SentenceEmbedder

        settings = self.settings
        return SentenceEmbedder(name, settings.model_cache, settings.model_threads, once=self.one_question)

    @cached_property
    def backend(self) -> Backend:
        settings = self.settings
        if self.backend_name == "claude":
            from memline import claude
            from memline.store.spend import StoreMeter

            return claude.build_backend(settings, StoreMeter(self.database, self.clock, self.daily_limit))
        from memline import local

        # The keyless heads were trained on the default model's vectors, whatever the store uses.
        shared = settings.embedding_model == DEFAULT_EMBEDDING_MODEL
        embedder = self.embedder if shared else self.load_embedder(DEFAULT_EMBEDDING_MODEL)
        self._embedders.append(embedder)
        return local.build_backend(embedder, settings.model_cache, settings.model_threads)

    @cached_property
    def indexes(self) -> "IndexCache":
        from memline.recall.cache import IndexCache

        return IndexCache(self.settings.cached_memories)

    @cached_property
    def runner(self) -> "Runner":
        from memline.runner import Runner

        if (wanted := self.settings.extractor) not in ("auto", self.backend_name):
            raise ConfigError(
                f"MEMLINE_EXTRACTOR is {wanted}, but this store's back end is {self.backend_name}; "
                f"unset it, or choose with `memline backend {wanted}`"
            )
        return Runner(self)

    @cached_property
    def broker(self) -> "Broker | None":
        if self.settings.broker_url is None:
            return None
        from memline.broker import Broker

        return Broker(self.settings.broker_url)

    def drop_cached(self, user: str) -> None:
        """Let go of whatever this process still holds of a user's text. It builds no part to do so."""
        if "indexes" in vars(self):
            self.indexes.drop(user)
        for embedder in self._embedders:
            embedder.drop_recent()
        if "backend" in vars(self) and self.backend_name == "local":
            from memline import local

            local.drop_cached()

    def close(self) -> None:
        for name in ("runner", "broker"):
            if part := vars(self).pop(name, None):
                part.close()
        self.recorder.close()
        if self._database:
            self._database.close()
