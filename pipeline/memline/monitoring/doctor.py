"""Checking each part of an installation. It changes nothing, and shows no URL that holds a password."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from memline.config.core import DEFAULT_EMBEDDING_MODEL
from memline.config.history import RERANKER
from memline.errors import ConfigError, MemlineError, StoreError
from memline.ingest import retry
from memline.models import cache
from memline.monitoring import health
from memline.runtime.parts import Runtime
from memline.store import schema, users
from memline.store.database import Database, NoStoreError
from memline.store.operations import heartbeats, jobs, writability
from memline.store.operations.heartbeats import Process
from memline.store.queue import progress
from memline.telemetry.metrics import QUEUES

_REDIS_SECONDS = 3
_THREAD = "memline-doctor"


@dataclass(frozen=True, slots=True)
class Finding:
    """After a failure, `detail` gives the cause and its fix."""

    check: str
    status: Literal["ok", "failed", "skipped"]
    detail: str


class _NotApplicableError(Exception):
    """There is nothing for this check to look at."""


def examine(runtime: Runtime, seconds: float) -> Iterator[Finding]:
    """Each check has `seconds` to answer."""
    doctor = _Doctor(runtime)
    if sdk := runtime.backend_kind.sdk:
        # It takes seconds, which should not count against the service. The check reports a missing one.
        with suppress(ImportError):
            import_module(sdk)
    for name, check, if_silent in (
        ("database", doctor.database, "check that the database is running and can be reached"),
        ("schema", doctor.schema, "a migration may be running; try again once it has ended"),
        ("broker", doctor.broker, "check that Redis is running and can be reached"),
        ("workers", doctor.workers, "check the database's load and locks"),
        ("beat", doctor.beat, "check the database's load and locks"),
        ("progress", doctor.progress, "check the database's load and locks"),
        ("models", doctor.models, "check this machine's load and free memory"),
        ("key", doctor.key, "check the network, and the model service's address"),
    ):
        finding = _within(seconds, name, check) or Finding(
            name, "failed", f"no answer in {seconds:g} s; {if_silent}"
        )
        doctor.passed[name] = finding.status == "ok"
        yield finding


def any_check_running() -> bool:
    """One that ran out of time is left behind."""
    return any(thread.name == _THREAD for thread in threading.enumerate())


def _within(seconds: float, name: str, check: Callable[[], str]) -> Finding | None:
    """On a daemon thread, because no driver's timeout covers a server that accepts and then freezes."""
    found: list[Finding] = []

    def run() -> None:
        try:
            found.append(Finding(name, "ok", check()))
        except _NotApplicableError as reason:
            found.append(Finding(name, "skipped", str(reason)))
        except Exception as error:  # noqa: BLE001 - it is this check's result, and the others still run
            found.append(Finding(name, "failed", retry.describe(error)))

    thread = threading.Thread(target=run, name=_THREAD, daemon=True)
    thread.start()
    thread.join(seconds)
    return found[0] if found else None


class _Doctor:
    """A check returns what it found, or raises with the fix."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._settings = runtime.settings
        self.passed: dict[str, bool] = {}

    def database(self) -> str:
        try:
            with self._opened() as database, database.read() as connection:
                schema.revision_of(connection)
                if obstacle := writability.obstacle(connection):
                    raise MemlineError(obstacle)
                return database.name
        except NoStoreError:
            if self._settings.database_url or self._settings.broker_url:
                raise
            raise _NotApplicableError(f"none yet; it is made in {self._settings.home} at first use") from None
        except StoreError as error:
            raise StoreError(f"{error}; check MEMLINE_DATABASE_URL and what it names") from None

    def schema(self) -> str:
        self._needs("database")
        with self._opened() as database:
            if not schema.is_current(database):
                raise StoreError("the store's tables are missing or out of date; run `memline migrate`")
            with database.read() as connection:
                self._runtime.check_embedding_model(users.embedding_model(connection))
        return f"revision {schema.REVISIONS[-1]}"

    def broker(self) -> str:
        url = self._broker_url()
        import redis

        from memline.runtime.broker import check_url

        url = check_url(url).replace("redis+socket://", "unix://").replace("virtual_host=", "db=")
        patience = {"socket_timeout": _REDIS_SECONDS, "socket_connect_timeout": _REDIS_SECONDS}
        # The library's messages can quote the URL.
        try:
            with redis.Redis.from_url(url, **patience) as client:
                client.ping()
        except redis.AuthenticationError:
            raise ConfigError("Redis refused the password; correct it in MEMLINE_BROKER_URL") from None
        except ValueError:
            raise ConfigError("MEMLINE_BROKER_URL cannot be read; percent-encode its password") from None
        except (redis.RedisError, OSError) as error:
            mend = "start it, or correct MEMLINE_BROKER_URL"
            raise ConfigError(f"Redis does not answer ({type(error).__name__}); {mend}") from None
        return "Redis answers"

    def workers(self) -> str:
        workers = self._running("worker")
        if missing := [queue for queue in QUEUES if not any(queue in each.queues for each in workers)]:
            stages = "".join(f" --stage {queue}" for queue in missing) if workers else ""
            raise MemlineError(f"no worker takes {', '.join(missing)}; start `memline worker{stages}`")
        backends = {each.backend for each in workers if {"extract", "conflicts"} & {*each.queues}}
        if len(backends) > 1:
            raise ConfigError("the workers use different back ends; give all the same key and settings")
        return f"{len(workers)} running, on every queue, with the {backends.pop()} back end"

    def beat(self) -> str:
        if not (beats := self._running("beat")):
            raise MemlineError(
                "none is running, so no event is retried and no job runs; start `memline beat`"
            )
        return f"{len(beats)} running"

    def progress(self) -> str:
        self._needs("schema")
        with self._opened() as database, database.read() as connection:
            problems = health.problems(connection, self._runtime)
            failing = [each for each in jobs.states(connection).values() if each.failures]
            events = progress.counts(connection)
        if problems := problems + [f"the {each.name} job is failing: {each.last_error}" for each in failing]:
            raise MemlineError(". ".join(problems))
        see = " (`memline status` says why)" if events["failed"] else ""
        return f"{events['pending']:,} events pending, {events['failed']:,} failed{see}"

    def models(self) -> str:
        folders = {
            name: cache.folder_of(self._settings.model_cache, kind, name)
            for kind, name in needed_models(self._runtime)
        }
        if missing := [name for name, folder in folders.items() if not cache.is_ready(folder)]:
            raise MemlineError(
                f"not downloaded yet, or incomplete: {', '.join(missing)}; run `memline prepare`"
            )
        from memline.models.graph import Graph

        # A model without a graph runs on sentence-transformers, which would go to the network.
        for folder in (each for each in folders.values() if cache.NO_GRAPH not in cache.manifest_of(each)):
            try:
                Graph(folder, 1)
            except Exception:  # noqa: BLE001 - onnxruntime and tokenizers share no narrower class
                raise MemlineError(
                    f"{folder} cannot be loaded; delete it, and run `memline prepare`"
                ) from None
        return ", ".join(folders)

    def key(self) -> str:
        if not (kind := self._runtime.backend_kind).remote:
            raise _NotApplicableError("the local back end needs none")
        return f"{kind.label} accepts it for {', '.join(kind.transport(self._settings).check())}"

    def _opened(self) -> closing[Database]:
        return closing(Database.of(self._settings, create=False))

    def _needs(self, check: str) -> None:
        if not self.passed[check]:
            raise _NotApplicableError(f"it needs the {check}")

    def _broker_url(self) -> str:
        if self._settings.broker_url is None:
            raise _NotApplicableError("embedded mode has none")
        return self._settings.broker_url

    def _running(self, role: str) -> list[Process]:
        self._broker_url()
        self._needs("schema")
        with self._opened() as database, database.read() as connection:
            return [e for e in heartbeats.running(connection, self._runtime.clock()) if e.role == role]


def needed_models(runtime: Runtime) -> list[tuple[cache.Kind, str]]:
    needed: list[tuple[cache.Kind, str]] = [("embedder", runtime.settings.embedding_model)]
    if not runtime.backend_kind.remote:
        from memline.backends.local.judge.reader import NLI_MODEL

        needed += [("embedder", DEFAULT_EMBEDDING_MODEL), ("classifier", NLI_MODEL)]
    if runtime.settings.keep_history and runtime.settings.rerank:
        needed.append(("classifier", RERANKER))
    return list(dict.fromkeys(needed))
