"""`Memline.admin`: what an operator does to an installation, and what a server asks of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memline.client.arguments import DEFAULT, user_id
from memline.client.gate import Gate
from memline.context import token_calibration
from memline.errors import StoreError
from memline.monitoring import health, trends
from memline.runtime.parts import Runtime
from memline.store import schema
from memline.store.database import Database
from memline.store.erasure import free_pages
from memline.store.operations import heartbeats, series
from memline.store.spend import StoreMeter
from memline.store.transfer import store_copy
from memline.text.tokens import Scale

if TYPE_CHECKING:
    from memline.backends.llm.costs import Estimate
    from memline.client.background import BackgroundWorker
    from memline.monitoring.doctor import Finding
    from memline.monitoring.evaluation import Evaluation


class Admin:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.now = runtime.clock

    @property
    def backend(self) -> str:
        """The name of the back end that this process uses."""
        return self._runtime.backend_name

    @property
    def store(self) -> str:
        """Where the store is, without any password."""
        return self._runtime.database.name

    @property
    def is_sqlite(self) -> bool:
        return self._runtime.open_database().is_sqlite

    @property
    def gate(self) -> Gate:
        return self._runtime.once(Gate)

    @property
    def background(self) -> "BackgroundWorker":
        from memline.client.background import BackgroundWorker

        return self._runtime.once(BackgroundWorker)

    def user_id(self, named: str | None) -> str:
        """Whom a command means: the user that it names, or else the `user` setting."""
        return user_id(self._runtime.settings, DEFAULT if named is None else named)

    def examine(self, timeout: float) -> Iterator["Finding"]:
        """Check the store, broker, workers, beat, models and key. It changes nothing."""
        from memline.monitoring.doctor import examine

        return examine(self._runtime, timeout)

    def is_healthy(self) -> bool:
        """Whether work is moving."""
        with self._runtime.database.read() as connection:
            return not health.problems(connection, self._runtime)

    def hosts(self) -> set[str]:
        """The hosts on which a worker or beat has a fresh heartbeat."""
        with self._unmigrated() as database, database.read() as connection:
            running = heartbeats.running(connection, self.now()) if schema.revision_of(connection) else []
        return {process.host for process in running}

    def has_room_for(self, user: str) -> bool:
        """Whether the backlog, everyone's and this user's, is below its limit."""
        settings = self._runtime.settings
        with self._runtime.database.read() as connection:
            everyone = series.live_backlog(connection)
            return everyone < settings.max_backlog and (
                everyone < settings.max_user_backlog
                or series.live_backlog(connection, user) < settings.max_user_backlog
            )

    def record_metrics(self) -> None:
        """Measure this process's work from now on, as a server does."""
        self._runtime.recorder.enabled = True

    def metrics(self) -> bytes:
        """The whole store's metrics in Prometheus's format."""
        from memline.monitoring.prometheus import Exposition

        return self._runtime.once(Exposition).render()

    def trends(self, user: str, edges: Sequence[datetime]) -> trends.Trends:
        """A user's memories and backlog, and everyone's spend, between each two of these times."""
        return trends.between(self._runtime, user, edges)

    def migrate(self) -> tuple[str, str, bool]:
        """Create the store or bring it up to date. Returns its name, its revision, and whether it changed."""
        with self._unmigrated(create=True) as database:
            return database.name, schema.REVISIONS[-1], self._runtime.migrate(database)

    def prepare(self) -> Iterator[str]:
        """Fetch each local model that the back end needs, and yield its name once it is ready."""
        from memline.models.cache import ensure_exported
        from memline.monitoring.doctor import needed_models

        for kind, name in needed_models(self._runtime):
            ensure_exported(self._runtime.settings.model_cache, kind, name)
            yield name

    def copy_store(self, url: str) -> tuple[str, dict[str, int]]:
        """Copy the store to an empty database. Returns that one's name, and the rows of each table."""
        with self._unmigrated() as source, closing(Database(url, Path.cwd())) as target:
            return target.name, store_copy.copy(source, target)

    def back_up(self, file: Path) -> str:
        """Copy a SQLite store to a new file while it stays in use. Returns the store's name."""
        with self._unmigrated() as database:
            store_copy.back_up(database, file)
            return database.name

    def wipe(self) -> None:
        """Rewrite the store's files without the forgotten text. Writers wait meanwhile.

        On PostgreSQL readers wait too, and the server's write-ahead log and backups are out of reach.
        """
        if not free_pages.wipe(self._runtime.open_database()):
            owner = "" if self.is_sqlite else ", as the role that owns the tables"
            raise StoreError(
                f"another process is busy with the store, or the disk is full; try again later{owner}"
            )

    def evaluate(self, confirm: Callable[["Estimate"], bool]) -> "Evaluation | None":
        """Score the back end on a small labelled set. If that costs money, `confirm` must agree first."""
        from memline.monitoring.evaluation import evaluate

        return evaluate(self._runtime, confirm)

    def calibrate(self) -> Scale:
        """Correct the offline token estimate by the API's counts."""
        from memline.backends.claude.stream import Streamer

        runtime = self._runtime
        streamer = Streamer(runtime.settings, StoreMeter(runtime.database, runtime.clock, None))
        return token_calibration.calibrate(runtime, streamer.count)

    def _unmigrated(self, *, create: bool = False) -> "closing[Database]":
        return closing(Database.of(self._runtime.settings, create=create))
