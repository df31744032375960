"""One heavy user's SQLite store: search, a first answer, forgetting, memory and size.

python -m benchmarks.history.growth TRANSCRIPTS QUESTIONS [--excerpts 50000 500000]

The transcripts are copied until there are enough excerpts, so every word is as common as in the originals.
The vectors are random, so nothing can be said about the answers.
"""

import argparse
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.forgetting import VECTOR_BYTES, fill
from benchmarks.history.beside_peer import TRIALS, write_questions
from benchmarks.history.measures import in_a_process, report
from memline import Memline
from memline.store import users

_EXCERPTS_PER_MEMORY = 50
_EVERY_QUESTION = 3
_RERANKED = 5
_APART = 10**6
# In each copy, by table: what must differ from the original.
_COPIED = {
    "conversations": {"conversation_id": "n || '-' || conversation_id"},
    "messages": {"conversation": f"conversation + n * {_APART}", "key": "n || key"},
    "excerpts": {"message": f"message + n * {_APART}"},
}


def _take_in(home: Path, transcripts: Path) -> None:
    with Memline(home=home, database_url=None, broker_url=None, extractor="local") as memline:
        memline.backfill(transcripts, wait=False)
        with memline._runtime.database.write() as connection:
            connection.exec_driver_sql("DELETE FROM events")
            connection.exec_driver_sql("UPDATE excerpts SET due_at = NULL")
            users.adopt_embedding_model(connection, memline.settings.embedding_model)


def _grow(home: Path, wanted: int) -> dict[str, float]:
    with closing(sqlite3.connect(home / "memline.db")) as connection, connection:
        connection.executescript("PRAGMA synchronous=OFF; CREATE TEMP TABLE copies (n)")
        [(original,)] = connection.execute("SELECT count(*) FROM excerpts")
        connection.executemany(
            "INSERT INTO copies VALUES (?)", [(n,) for n in range(1, -(-wanted // original))]
        )
        vector = f"CASE WHEN weight THEN randomblob({VECTOR_BYTES // 4}) END"
        connection.execute(f"UPDATE excerpts SET vector = {vector}")
        for table, changed in _COPIED.items():
            values = changed | {"id": f"id + n * {_APART}", "vector": vector}
            names = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(values.get(name, f'"{name}"') for name in names)
            connection.execute(f"INSERT INTO {table} SELECT {columns} FROM copies CROSS JOIN {table}")
        sizes = {
            table: connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in _COPIED
        }
    with Memline(home=home, database_url=None) as memline:
        fill(memline, memories := wanted // _EXCERPTS_PER_MEMORY)
    _put_in_doubt(home)
    return sizes | {"memories": memories, "disk_mb": (home / "memline.db").stat().st_size / 1e6}


def _put_in_doubt(home: Path) -> None:
    """One memory in ten may replace the next, so that there is something to review."""
    with closing(sqlite3.connect(home / "memline.db")) as connection, connection:
        ids = [each for (each,) in connection.execute("SELECT id FROM memories ORDER BY id")]
        pairs = zip(ids[::10], ids[1::10], strict=False)
        connection.executemany("INSERT INTO links (first_id, second_id, kind) VALUES (?, ?, 'unsure')", pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("questions", type=Path, help="as for benchmarks.history.beside_peer")
    parser.add_argument("--excerpts", type=int, nargs="+", default=[50_000, 500_000])
    parser.add_argument("--folder", type=Path, help="keeps the stores, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="memline-growth-") as name:
        folder, questions = options.folder or Path(name), Path(name, "questions.json")
        report("given", {"questions": write_questions(options.questions, questions, every=_EVERY_QUESTION)})
        if not (original := folder / "original").exists():
            _take_in(original, options.transcripts)
        for size in options.excerpts:
            if not (home := folder / str(size)).exists():
                report(f"{size:,}", _grow(Path(shutil.copytree(original, home)), size))
            first, _ = in_a_process("memline", "search", "Why did the build fail?", MEMLINE_HOME=str(home))
            searching = json.loads(in_a_process(TRIALS, "search", home, questions, _RERANKED)[1])
            costs = {name: value for name, value in searching.items() if not name.endswith("answered")}
            report(f"{size:,}", {"first_answer_seconds": first, **costs})
            report(f"{size:,}, other reads", json.loads(in_a_process(TRIALS, "other_reads", home)[1]))
            report(f"{size:,}, forgetting", json.loads(in_a_process(TRIALS, "forget", home)[1]))


if __name__ == "__main__":
    main()
