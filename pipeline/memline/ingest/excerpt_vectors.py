"""Giving history's excerpts their vectors, a few at a time, whenever the ledger has nothing due."""

from datetime import timedelta

from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.history import vectors
from memline.store.history.vectors import Lease

# Small, so that a live conversation never waits long behind it.
_BATCH = 32


def are_due(runtime: Runtime) -> bool:
    with runtime.database.read() as connection:
        return vectors.any_due(connection, _lease(runtime))


def embed_some(runtime: Runtime) -> int:
    """Returns how many were embedded. Those of a process that dies are taken again after its lease."""
    if not are_due(runtime):
        return 0
    with runtime.database.write() as connection:
        texts = vectors.claim(connection, _lease(runtime), _BATCH)
    if not texts:
        return 0
    try:
        made = runtime.embedder.embed(list(texts.values()))
        # Only the direction counts, so each is scaled to fill a byte's range.
        compact = (made * (127 / abs(made).max(axis=1, keepdims=True).clip(min=1e-12))).round().astype("i1")
        with runtime.database.write() as connection:
            runtime.check_embedding_model(users.adopt_embedding_model(connection, runtime.embedder.name))
            vectors.put(connection, {row: each.tobytes() for row, each in zip(texts, compact, strict=True)})
    except BaseException:
        with runtime.database.write() as connection:
            vectors.give_back(connection, list(texts))
        raise
    return len(texts)


def _lease(runtime: Runtime) -> Lease:
    now = runtime.clock()
    return Lease(now, now + timedelta(seconds=runtime.settings.lease_seconds))
