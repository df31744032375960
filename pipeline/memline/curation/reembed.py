"""Moving a store to another embedding model while it stays in use."""

from collections.abc import Callable, Sequence

from memline.ingest.history import excerpt_vectors
from memline.models.embedder import Embedder
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.database import Database
from memline.store.history.vectors import awaiting
from memline.store.transfer import new_vectors
from memline.store.transfer.new_vectors import Unstaged

BATCH = 64

Progress = Callable[[int, int], None]
"""Told how many texts this run has embedded, and how many it knows of."""


def reembed(database: Database, embedder: Embedder, on_progress: Progress) -> int:
    """Returns how many vectors were replaced. What is staged survives an interruption."""
    with database.write() as connection:
        if users.embedding_model(connection) == embedder.name:
            new_vectors.discard(connection)
            return 0
    # A model that cannot be loaded must not be recorded, even in a store with nothing to embed.
    embedder.embed(["memline"])
    done = 0
    while True:
        with database.read() as connection:
            total, user_ids = (
                done + new_vectors.count_unstaged(connection, embedder.name),
                new_vectors.user_ids(connection),
            )
        for user_id in user_ids:
            with database.read() as connection:
                user = users.get(connection, user_id)
                texts = new_vectors.unstaged(connection, embedder.name, user_id)
            while texts:
                batch, texts = texts[:BATCH], texts[BATCH:]
                vectors = _vectors(embedder, batch)
                with database.write() as connection:
                    if (latest := users.lock(connection, user_id)).last_deletion != user.last_deletion:
                        # Some may have been forgotten, and staging them would write their text back.
                        user, texts = latest, new_vectors.unstaged(connection, embedder.name, user_id)
                        continue
                    new_vectors.stage(connection, embedder.name, user_id, batch, vectors)
                done += len(batch)
                on_progress(done, max(total, done))
        if (replaced := _switch(database, embedder)) is not None:
            return replaced


def reembed_history(runtime: Runtime, on_progress: Progress) -> int:
    """After the switch, which leaves history to be searched by keywords until this has ended."""
    with runtime.database.read() as connection:
        total, done = awaiting(connection), 0
    while embedded := excerpt_vectors.embed_some(runtime):
        done += embedded
        on_progress(done, max(total, done))
    return done


def _switch(database: Database, embedder: Embedder) -> int | None:
    """The last few are embedded under the lock, or a busy store could always stay ahead."""
    with database.write(durable=True) as connection:
        new_vectors.exclude_writers(connection)
        late = new_vectors.unstaged(connection, embedder.name)
        if len(late) > BATCH:
            return None
        if late:
            new_vectors.stage(connection, embedder.name, "", late, _vectors(embedder, late))
        return new_vectors.switch(connection, embedder.name)


def _vectors(embedder: Embedder, texts: Sequence[Unstaged]) -> list[bytes]:
    return [vector.astype("<f4").tobytes() for vector in embedder.embed([text.content for text in texts])]
