"""Measure memline beside mem0: `python -m benchmarks.performance [ROW ...] [--peer PYTHON]`."""

import argparse
import compileall
import json
import os
import tempfile
from pathlib import Path

import memline
from benchmarks.performance import beside_peer, cluster, keyless, services
from benchmarks.performance.bench import Bench
from benchmarks.performance.model_service import model_service
from benchmarks.performance.systems import MODELS


def _options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "rows",
        nargs="*",
        help="ingest, recall, large, cold, throughput, postgresql, compose, keyless, memory or "
        "frozen; by default, all",
    )
    add("--peer", help="the Python of an environment with mem0ai; without it, memline runs alone")
    add(
        "--folder",
        type=Path,
        default=Path(tempfile.gettempdir()) / "memline-performance",
        help="keeps the stores",
    )
    add("--systems", nargs="+", choices=MODELS, default=MODELS, help="by default, all")
    add("--sizes", type=int, nargs="+", default=[1000, 10_000], help="memories, for ingest and recall")
    add("--conversations", type=int, default=30, help="for ingest")
    add("--questions", type=int, default=300, help="at most 300")
    add("--large", type=int, default=100_000, help="one user's memories")
    add("--users", type=int, default=1000, help="users with 1,000 memories each")
    add("--runs", type=int, default=3, help="of ingest, recall, cold and frozen; the median is given")
    add("--backlog", type=int, default=256, help="conversations, for throughput and postgresql")
    add("--sets", type=int, nargs="+", default=[1, 2, 4], help="of workers, for postgresql")
    add("--events", type=int, default=50_000, help="for memory")
    add("--transcripts", type=Path, nargs="+", default=[], help="your own exports, for keyless")
    add("--plot", type=Path, help="draw the latest figures beside the peers into this file")
    return parser


def main() -> None:
    parser = _options()
    options = parser.parse_args()
    bench = Bench(options.folder.absolute(), options.peer, tuple(options.systems))
    rows = {
        "ingest": beside_peer.ingest(bench, options.sizes, options.conversations, options.runs),
        "recall": beside_peer.recall(bench, options.sizes, options.questions, options.runs),
        "large": beside_peer.large(bench, options.large, options.users, options.questions),
        "cold": beside_peer.cold(bench, 1000, options.runs),
        "throughput": services.throughput(bench, options.backlog),
        "postgresql": cluster.postgresql(bench, options.sets, options.backlog),
        "compose": cluster.compose(bench),
        "keyless": keyless.backfill(bench, options.transcripts),
        "memory": services.memory(bench, options.events),
        "frozen": services.frozen(bench, options.runs),
    }
    if unknown := set(options.rows) - rows.keys():
        parser.error(f"there is no row named {unknown.pop()}")
    bench.folder.mkdir(parents=True, exist_ok=True)
    for name in [
        name for name in os.environ if name.startswith("MEMLINE_") and name != "MEMLINE_MODEL_CACHE"
    ]:
        del os.environ[name]
    # An installed package is compiled, as the peer is. A checkout may not be.
    compileall.compile_dir(Path(memline.__file__).parent, quiet=1)
    log = bench.folder / "figures.jsonl"
    with model_service() as model:
        os.environ.update(model)
        for row in options.rows or ([] if options.plot else rows):
            for case, figures in rows[row]:
                figures["load"] = os.getloadavg()[0]
                print(
                    f"{row}, {case}:",
                    ", ".join(f"{k} {round(v, 2):,}" for k, v in figures.items()),
                    flush=True,
                )
                with log.open("a") as file:
                    print(json.dumps({"row": row, "case": case, **figures}), file=file)
    if options.plot:
        from benchmarks.performance.plot import draw

        draw(log, options.plot)


if __name__ == "__main__":
    main()
