"""memline and mem0 behind one small interface. Each imports its library only when it is opened."""

import hashlib
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

from benchmarks.histories import Event
from benchmarks.performance.workload import USER, subject_of

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MODELS = {
    "memline": SMALL_MODEL,
    "memline-history": SMALL_MODEL,
    "memline-default": DEFAULT_MODEL,
    "mem0": SMALL_MODEL,
    "mem0-faiss": SMALL_MODEL,
}
HITS = 8

_SEEDED_AT = datetime(2024, 1, 1, tzinfo=UTC)
_SEEDED_AT_ONCE = 5000


class System(Protocol):
    def seed(self, texts: Sequence[str], vectors: Any) -> None:
        """Store memories as they are, with no model involved."""

    def add(self, event: Event) -> None:
        """Take a conversation all the way into the store."""

    def stored(self) -> int:
        """The number of statements that `add` has stored."""

    def search(self, question: str, user: str) -> int:
        """Returns the number of hits."""

    def close(self) -> None: ...


def open_system(name: str, folder: Path) -> System:
    if name.startswith("memline"):
        return Ours(folder, MODELS[name], history=name == "memline-history")
    return Peer(folder, "faiss" if name == "mem0-faiss" else "qdrant")


class Ours:
    def __init__(self, folder: Path, model: str, *, history: bool) -> None:
        from memline import Memline

        self.memline = Memline(
            home=folder, embedding_model=model, extractor="claude", model_threads=1, keep_history=history
        )

    def seed(self, texts: Sequence[str], vectors: Any) -> None:
        from memline.domain.memory import MemoryType, Origin
        from memline.domain.records import Record, Saying, Wording, new_id
        from memline.store import users

        runtime = self.memline._runtime
        said = {
            "origin": Origin.CONVERSATION,
            "type": MemoryType.FACT,
            "confidence": 0.9,
            "said_at": _SEEDED_AT,
        }
        for start in range(0, len(texts), _SEEDED_AT_ONCE):
            with runtime.editing(USER, actor="write") as editor:
                users.adopt_embedding_model(editor.connection, runtime.settings.embedding_model)
                for text, vector in zip(
                    texts[start : start + _SEEDED_AT_ONCE], vectors[start:], strict=False
                ):
                    key, digest = new_id(), editor.user.wording_digest(None, None, text)
                    about = {"subject": subject_of(text), "tags": [subject_of(text), "general"]}
                    wording = Wording(id=key, digest=digest, content=text, vector=vector.tobytes(), **about)
                    saying = Saying(id=digest, wording_id=key, quote=text, fingerprint=digest, **said)
                    parts = {"wordings": {key: wording}, "sayings": {digest: saying}}
                    editor.add(Record(id=key, project=None, stored_at=_SEEDED_AT, **parts))
                editor.save()

    def add(self, event: Event) -> None:
        self.memline.publish(event)
        self.memline.drain()

    def stored(self) -> int:
        from memline.store.queue import progress

        with self.memline._runtime.database.read() as connection:
            outcome = progress.outcome(connection, progress.EVERYTHING)
        return outcome.added + outcome.merged

    def search(self, question: str, user: str) -> int:
        return len(self.memline.recall(question, user=user, limit=HITS))

    def close(self) -> None:
        self.memline.close()


class Peer:
    def __init__(self, folder: Path, store: str) -> None:
        from mem0 import Memory

        where = {"path": str(folder / store), "embedding_model_dims": 384}
        kept = {"on_disk": True} if store == "qdrant" else {"distance_strategy": "cosine"}
        self._stored = 0
        self._memory = Memory.from_config(
            {
                "llm": {"provider": "anthropic", "config": {"model": "claude-sonnet-5-6"}},
                "embedder": {"provider": "huggingface", "config": {"model": SMALL_MODEL}},
                "vector_store": {"provider": store, "config": where | kept},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def seed(self, texts: Sequence[str], vectors: Any) -> None:
        shared = {"user_id": USER, "attributed_to": "user"}
        shared |= dict.fromkeys(("created_at", "updated_at"), _SEEDED_AT.isoformat())
        payloads = [
            shared | {"data": text, "text_lemmatized": text, "hash": hashlib.md5(text.encode()).hexdigest()}
            for text in texts
        ]
        ids = [str(uuid.uuid4()) for _ in texts]
        self._memory.vector_store.insert(vectors=vectors.tolist(), ids=ids, payloads=payloads)

    def add(self, event: Event) -> None:
        self._stored += len(self._memory.add(event["messages"], user_id=event["user"])["results"])

    def stored(self) -> int:
        return self._stored

    def search(self, question: str, user: str) -> int:
        return len(self._memory.search(question, filters={"user_id": user}, top_k=HITS)["results"])

    def close(self) -> None:
        self._memory.close()
