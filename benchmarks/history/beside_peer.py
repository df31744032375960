"""Importing and searching Claude Code transcripts, beside MemPalace.

python -m benchmarks.history.beside_peer TRANSCRIPTS QUESTIONS [--peer PYTHON] [--every N] [--folder FOLDER]

Each line of QUESTIONS has a `question`, the `session` (a transcript's name) that answers it, and `answers`,
one of which must be in the first 600 words that a search returns. The peer needs `mempalace` and
`tokenizers<1`, and `all-MiniLM-L6-v2` in Chroma's model cache.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.history.measures import Figures, in_a_process, report
from benchmarks.performance.beside_peer import medians

TRIALS = "benchmarks.history.trials"


def write_questions(source: Path, target: Path, sessions: set[str] | None = None, every: int = 1) -> int:
    """Those that can be answered. Returns how many."""
    cases = [case for case in map(json.loads, source.read_text("utf-8").splitlines()) if case["answers"]]
    cases = [case for case in cases if sessions is None or case["session"] in sessions][::every]
    target.write_text(json.dumps(cases), "utf-8")
    return len(cases)


def _measured(folder: Path, system: str, row: str, figures: Figures) -> None:
    """Logged as `benchmarks.performance` does, whose `--plot` draws it."""
    figures["load"] = os.getloadavg()[0]
    report(f"{row}, {system}", figures)
    with (folder / "figures.jsonl").open("a") as log:
        print(json.dumps({"row": row, "case": system, **figures}), file=log)


def _ours(folder: Path, transcripts: Path, questions: Path, most_reranked: int) -> Figures:
    if not (home := folder / "history").exists():
        _measured(
            folder, "memline", "import", json.loads(in_a_process(TRIALS, "take_in", home, transcripts)[1])
        )
    return json.loads(in_a_process(TRIALS, "search", home, questions, most_reranked)[1])


def _peer(folder: Path, transcripts: Path, questions: Path, python: str) -> Figures:
    palace = folder / "palace"
    own = {"MEMPALACE_CONFIG_DIR": str(folder / "settings"), "MEMPALACE_PALACE_PATH": str(palace)}
    own |= {"ANONYMIZED_TELEMETRY": "False", "MEMPALACE_HUB_FORWARD": "0", "python": python}
    if not palace.exists():
        seconds, _ = in_a_process("mempalace", "mine", transcripts, "--mode", "convos", **own)
        _measured(folder, "MemPalace", "import", {"import_seconds": seconds})
    return json.loads(in_a_process(TRIALS, "peer_search", palace, questions, **own)[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcripts", type=Path, help="a folder of project folders")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--peer", help="the Python of an environment with mempalace")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth transcript")
    parser.add_argument("--reranked", type=int, default=100, help="how many questions are also reranked")
    parser.add_argument("--runs", type=int, default=5, help="of the searches; the median is given")
    parser.add_argument(
        "--folder", type=Path, help="keeps the stores and figures, so a second run only searches"
    )
    options = parser.parse_args()
    files = sorted(options.transcripts.glob("*/*.jsonl"))[:: options.every]
    with tempfile.TemporaryDirectory(prefix="memline-history-") as name:
        (folder := (options.folder or Path(name)).absolute()).mkdir(parents=True, exist_ok=True)
        transcripts, questions = Path(name, "transcripts"), Path(name, "questions.json")
        for file in files:
            (transcripts / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, transcripts / file.parent.name)
        asked = write_questions(options.questions, questions, {file.stem for file in files})
        size = sum(file.stat().st_size for file in files) / 1e6
        report("given", {"transcripts": len(files), "mb": size, "questions": asked})
        # They take turns, so that a machine whose speed drifts favours neither.
        searches = defaultdict(list)
        for _ in range(options.runs):
            if options.peer:
                searches["MemPalace"].append(_peer(folder, transcripts, questions, options.peer))
            searches["memline"].append(_ours(folder, transcripts, questions, options.reranked))
        for system, runs in searches.items():
            _measured(folder, system, "search", medians(runs))


if __name__ == "__main__":
    main()
