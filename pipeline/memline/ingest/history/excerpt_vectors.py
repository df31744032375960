"""Giving history's excerpts their vectors, a few at a time, whenever the ledger has nothing due."""

from datetime import timedelta

from memline.domain.work import Stage
from memline.errors import ConfigError, MemlineError, StoreError
from memline.ingest import retry
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.history import vectors
from memline.store.history.vectors import Lease
from memline.store.queue import pauses

# Small, so that a live conversation never waits long behind it.
BATCH = 32
_HARMLESS = "The meeting room has a window."


def are_due(runtime: Runtime, *, or_taken: bool = False) -> bool:
    with runtime.database.read() as connection:
        if not vectors.any_awaiting(connection, None if or_taken else _lease(runtime)):
            return False
        pause = pauses.current(connection).get(Stage.EMBED)
    # However short a pause is, a model that is away is not asked again within the second.
    return pause is None or pause.until + timedelta(seconds=1) <= runtime.clock()


def embed_some(runtime: Runtime) -> int:
    """Returns how many excerpts were dealt with. Those of a process that dies wait until its lease ends."""
    if not are_due(runtime):
        return 0
    with runtime.database.write() as connection:
        texts = vectors.claim(connection, _lease(runtime), BATCH)
    try:
        if texts:
            _store(runtime, dict(zip(texts, _vectors(runtime, list(texts.values())), strict=True)))
    except BaseException as error:
        with runtime.database.write() as connection:
            vectors.give_back(connection, list(texts))
        if isinstance(error, ConfigError | StoreError) or not isinstance(error, Exception):
            raise
        _pause(runtime, retry.describe(error))
        return 0
    return len(texts)


def _vectors(runtime: Runtime, texts: list[str]) -> list[bytes | None]:
    """A text that the model chokes on gets none, and is left to be found by its keywords."""
    try:
        made = runtime.embedder.embed(texts)
    except MemlineError:
        raise
    except Exception as error:  # noqa: BLE001 - a harmless text tells whether the model or this one is at fault
        if len(texts) > 1:
            return [vector for text in texts for vector in _vectors(runtime, [text])]
        runtime.embedder.embed([_HARMLESS])
        _warn("an excerpt gets no vector", retry.describe(error))
        return [None]
    # Only the direction counts, so each is scaled to fill a byte's range.
    compact = (made * (127 / abs(made).max(axis=1, keepdims=True).clip(min=1e-12))).round().astype("i1")
    return [vector.tobytes() for vector in compact]


def _store(runtime: Runtime, made: dict[int, bytes | None]) -> None:
    with runtime.database.write() as connection:
        runtime.check_embedding_model(users.adopt_embedding_model(connection, runtime.embedder.name))
        vectors.put(connection, made)
        pauses.end(connection, [Stage.EMBED], lapsed_by=runtime.clock())


def _warn(event: str, reason: str) -> None:
    from memline.telemetry.logs import log

    log.warning(event, reason=reason)


def _pause(runtime: Runtime, reason: str) -> None:
    """A model that is away pauses the embed stage, as it would if an event had found it so."""
    _warn("history's vectors will be tried again", reason)
    with runtime.database.write() as connection:
        last = pauses.current(connection).get(Stage.EMBED)
        pause = retry.pause_after(retry.Outage(reason), Stage.EMBED, last, runtime.clock(), runtime.settings)
        pauses.put(connection, pause)


def _lease(runtime: Runtime) -> Lease:
    now = runtime.clock()
    return Lease(now, now + timedelta(seconds=runtime.settings.lease_seconds))
