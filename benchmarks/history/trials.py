"""One task for one system, in a process of its own. Each imports its library only when it runs."""

import gc
import json
import re
import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.history.measures import Figures, cpu_seconds, serve, spread

Case = dict[str, Any]

_HITS = 20
_WORDS_READ = 600
_STATEMENTS = {
    "rare": "My daughter goes to Birchwood School.",
    "common": "Always run the tests and lint before a commit.",
}


def take_in(home: str, transcripts: str) -> Figures:
    """Each figure is all the CPU that the process has used by then."""
    from time import process_time

    from memline import Memline
    from memline.ingest.history import excerpt_vectors

    with Memline(home=home, extractor="local") as memline:
        memline.backfill(transcripts, wait=False)
        figures = {"keywords_seconds": process_time()}
        while excerpt_vectors.embed_some(memline._runtime):
            pass
        figures["import_seconds"] = process_time()
        with memline._runtime.database.read() as connection:
            amounts = 'SELECT count(*), sum("end" - start) FROM excerpts'
            figures["pieces"], figures["characters"] = connection.exec_driver_sql(amounts).one()
    return figures


def search(home: str, questions: str, most_reranked: str = "1000") -> Figures:
    from memline import Memline

    def measured(name: str, cases: list[Case], *, rerank: bool) -> Figures:
        with Memline(home=home, extractor="local", rerank=rerank) as memline:
            return _asking(name, lambda text: [hit.text for hit in memline.search(text, limit=_HITS)], cases)

    cases = json.loads(Path(questions).read_text("utf-8"))
    figures = measured("unranked", cases, rerank=False)
    gc.collect()
    figures |= measured("search", cases[: int(most_reranked)], rerank=True)
    return figures | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def other_reads(home: str) -> Figures:
    """Each is timed at its second call."""
    from memline import Memline

    with Memline(home=home, extractor="local") as memline:
        reads: dict[str, Callable[[], object]] = {
            "review": memline.review_list,
            "memories": lambda: memline.memories(limit=50),
            "conversations": lambda: memline.conversations(limit=50),
            "projects": memline.projects,
            "overview": lambda: memline.context(timeout=60),
            "status": memline.status,
        }
        return {
            f"{name}_ms": 1000 * [cpu_seconds(read) for _ in range(2)][1][0] for name, read in reads.items()
        }


def forget(home: str) -> Figures:
    """What a person waits for, with warm caches. The rewrite that follows is measured by itself."""
    from memline import Memline
    from memline.ingest.erasure import wiper

    figures = {}
    with Memline(home=home, extractor="local", rerank=False) as memline, patch.object(wiper, "start"):
        memline.search("What did we decide?")
        for name, text in _STATEMENTS.items():
            memory = memline.remember(text, at="2020-01-01")
            figures[f"{name}_seconds"], _ = cpu_seconds(lambda: memline.forget(memory.id))  # noqa: B023
        figures["next_search_seconds"], _ = cpu_seconds(lambda: memline.search("Why did the build fail?"))
        figures["rewrite_seconds"], _ = cpu_seconds(memline.admin.wipe)
    return figures


def peer_search(palace: str, questions: str) -> Figures:
    from mempalace.palace import get_collection
    from mempalace.searcher import search_memories

    def ask(question: str) -> list[str]:
        return [each["text"] for each in search_memories(question, palace, n_results=_HITS)["results"]]

    figures = _asking("search", ask, json.loads(Path(questions).read_text("utf-8")))
    drawers = get_collection(palace).get(include=["documents"])["documents"]
    return figures | {"pieces": len(drawers), "characters": sum(map(len, drawers))}


def _asking(name: str, ask: Callable[[str], list[str]], cases: list[Case]) -> Figures:
    ask("What did we decide?")
    seconds, answered = [], 0
    for case in cases:
        used, texts = cpu_seconds(lambda: ask(case["question"]))  # noqa: B023
        seconds.append(used)
        read = _bare(" ".join(" ".join(texts).split()[:_WORDS_READ]))
        answered += any(_bare(answer) in read for answer in case["answers"])
    return spread(name, seconds) | {f"{name}_answered": answered / len(cases)}


def _bare(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


if __name__ == "__main__":
    serve([take_in, search, other_reads, forget, peer_search])
