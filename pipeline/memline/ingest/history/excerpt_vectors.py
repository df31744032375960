"""Giving history's excerpts their vectors, a few at a time, whenever the ledger has nothing due."""

from datetime import timedelta

from memline.domain.work import Stage
from memline.errors import ConfigError, StoreError
from memline.ingest import retry
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.history import vectors
from memline.store.history.vectors import Lease
from memline.store.queue import pauses
from memline.telemetry.logs import log

# Small, so that a live conversation never waits long behind it.
_BATCH = 32


def are_due(runtime: Runtime, *, or_taken: bool = False) -> bool:
    with runtime.database.read() as connection:
        if not vectors.any_awaiting(connection, None if or_taken else _lease(runtime)):
            return False
        pause = pauses.current(connection).get(Stage.EMBED)
    return pause is None or pause.until <= runtime.clock()


def embed_some(runtime: Runtime) -> int:
    """Returns how many were embedded. Those of a batch that fails or dies wait until its lease ends."""
    if not are_due(runtime):
        return 0
    with runtime.database.write() as connection:
        texts = vectors.claim(connection, _lease(runtime), _BATCH)
    try:
        if texts:
            _embed(runtime, texts)
    except (KeyboardInterrupt, ConfigError, StoreError):
        with runtime.database.write() as connection:
            vectors.give_back(connection, list(texts))
        raise
    except Exception as error:  # noqa: BLE001 - keywords still find them, and they are tried again
        _wait_out(runtime, error, list(texts))
        return 0
    return len(texts)


def _embed(runtime: Runtime, texts: dict[int, str]) -> None:
    embedder = runtime.embedder
    made = embedder.embed(list(texts.values()))
    # Only the direction counts, so each is scaled to fill a byte's range.
    compact = (made * (127 / abs(made).max(axis=1, keepdims=True).clip(min=1e-12))).round().astype("i1")
    with runtime.database.write() as connection:
        runtime.check_embedding_model(stored := users.adopt_embedding_model(connection, embedder.name))
        if stored == embedder.name:
            vectors.put(connection, {row: each.tobytes() for row, each in zip(texts, compact, strict=True)})
        pauses.end(connection, [Stage.EMBED], lapsed_by=runtime.clock())


def _wait_out(runtime: Runtime, error: Exception, ids: list[int]) -> None:
    """A model that is away pauses the embed stage, as it would if an event had found it so."""
    now, settings = runtime.clock(), runtime.settings
    log.warning("history's vectors will be tried again", reason=retry.describe(error))
    if isinstance(outage := retry.decide(error, 1, now, settings), retry.Outage):
        with runtime.database.write() as connection:
            last = pauses.current(connection).get(Stage.EMBED)
            pauses.put(connection, retry.pause_after(outage, Stage.EMBED, last, now, settings))
            vectors.give_back(connection, ids)


def _lease(runtime: Runtime) -> Lease:
    now = runtime.clock()
    return Lease(now, now + timedelta(seconds=runtime.settings.lease_seconds))
