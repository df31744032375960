"""The seeded stores, kept between runs, and the running of trials on them."""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.performance import workload
from benchmarks.performance.systems import MODELS
from benchmarks.performance.trial import Figures
from memline.config.settings import load_settings
from memline.models.embedder import SentenceEmbedder
from memline.store import schema

_REAL_VECTORS = 2000
_NOISE = 0.02
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_OWN_TO_A_USER = ("id", "memory_id", "wording_id", "digest", "fingerprint")


@dataclass(frozen=True)
class Bench:
    folder: Path
    peer_python: str | None
    chosen: tuple[str, ...] = tuple(MODELS)

    def systems(self, *wanted: str) -> list[str]:
        names = [name for name in wanted or MODELS if name in self.chosen]
        return [name for name in names if self.peer_python or name.startswith("memline")]

    def environment(self, system: str) -> dict[str, str]:
        """One thread for each system. The peer is kept offline, so it does not wait for the model hub."""
        peer = {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(self.folder / "mem0"), "HF_HUB_OFFLINE": "1"}
        ours = {"MEMLINE_EMBEDDING_MODEL": MODELS[system], "MEMLINE_MODEL_THREADS": "1"}
        return os.environ | _ONE_THREAD | (ours if system.startswith("memline") else peer)

    def trial(self, system: str, store: Path, task: str, *arguments: object) -> Figures:
        python = sys.executable if system.startswith("memline") else str(self.peer_python)
        command = [python, "-m", "benchmarks.performance.trial", system, store, task, *arguments]
        done = subprocess.run(
            list(map(str, command)), env=self.environment(system), capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(f"{system} failed at {task}:\n{done.stderr}")
        figures: Figures = json.loads(done.stdout)
        return figures

    def store(self, system: str, memories: int, users: int = 1) -> Path:
        """A store with that many memories for each user."""
        system = system.removesuffix("-history")
        tables = f"-{_schema_digest()}" if system.startswith("memline") else ""
        store = self.folder / f"{system}-{users}x{memories}{tables}"
        if not store.exists():
            draft = Path(tempfile.mkdtemp(dir=self.folder, prefix="draft-"))
            if memories:
                self.trial(system, draft, "seed", self._corpus(MODELS[system], memories))
            if users > 1:
                _copy_user(draft / "memline.db", users)
            draft.rename(store)
        return store

    @contextmanager
    def scratch(self, system: str = "memline", memories: int = 0) -> Iterator[Path]:
        """A copy that a trial may change."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield Path(shutil.copytree(self.store(system, memories), Path(folder) / "store"))

    def _corpus(self, model: str, size: int) -> Path:
        """Distinct statements. The first have their own vectors, and the rest a like one's, with noise."""
        path = self.folder / f"{Path(model).name}-{size}.npz"
        if not path.exists():
            templates, texts = zip(*islice(workload.statements("stored"), size), strict=True)
            real = self._real_vectors(model)
            kinds, chance = np.array(templates), np.random.default_rng(0)
            like = np.arange(size)
            for kind in set(templates):
                rows = np.flatnonzero(kinds == kind)
                like[rows[rows >= len(real)]] = chance.choice(rows[rows < len(real)], sum(rows >= len(real)))
            vectors = real[like]
            vectors[len(real) :] += _NOISE * chance.standard_normal(vectors[len(real) :].shape, np.float32)
            np.savez(path, texts=texts, vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        return path

    def _real_vectors(self, model: str) -> np.ndarray:
        path = self.folder / f"{Path(model).name}.npy"
        if not path.exists():
            texts = [text for _, text in islice(workload.statements("stored"), _REAL_VECTORS)]
            np.save(path, SentenceEmbedder(model, load_settings().model_cache).embed(texts))
        return np.asarray(np.load(path))


def _schema_digest() -> str:
    migrations = sorted(Path(schema.__file__).parent.glob("migrations/versions/*.py"))
    return hashlib.sha256(b"".join(each.read_bytes() for each in migrations)).hexdigest()[:8]


def _copy_user(database: Path, users: int) -> None:
    """Give the first user's memories to the others too, under keys of their own."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-2000000"
        )
        connection.execute("CREATE TEMP TABLE others (n)")
        connection.executemany("INSERT INTO others VALUES (?)", [(n,) for n in range(1, users)])
        connection.execute(
            "INSERT INTO users SELECT 'u' || n, salt, changes, last_deletion FROM users, others"
        )
        for table in ("memories", "wordings", "sources"):
            names = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            changed = {name: f"printf('%03x', n) || {name}" for name in _OWN_TO_A_USER} | {
                "user_id": "'u' || n"
            }
            values = ", ".join(changed.get(name, f'"{name}"') for name in names)
            connection.execute(f"INSERT INTO {table} SELECT {values} FROM others CROSS JOIN {table}")
        connection.commit()
        connection.execute("PRAGMA journal_mode=WAL")
