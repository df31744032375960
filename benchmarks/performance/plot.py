"""Each system's costs, from the latest figures that runs have logged. Of several sizes, the largest."""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

_OURS, _THEIRS = "#17548f", "#c2571a"
# For each panel: its title, its unit and its row, then each bar's label, system and measure.
_PANELS = [
    (
        "Importing transcripts",
        "seconds of CPU",
        "import",
        [
            ("memline, keywords", "memline", "keywords_seconds"),
            ("memline", "memline", "import_seconds"),
            ("MemPalace", "MemPalace", "import_seconds"),
        ],
    ),
    (
        "One search of them",
        "milliseconds of CPU",
        "search",
        [
            ("memline", "memline", "unranked_median_ms"),
            ("memline, reranked", "memline", "search_median_ms"),
            ("MemPalace", "MemPalace", "search_median_ms"),
        ],
    ),
    (
        "Taking in a conversation",
        "milliseconds of CPU",
        "ingest",
        [
            ("memline", "memline", "cpu_ms"),
            ("memline, with history", "memline-history", "cpu_ms"),
            ("mem0", "mem0", "cpu_ms"),
        ],
    ),
    (
        "One warm recall",
        "milliseconds of CPU",
        "recall",
        [
            ("memline", "memline", "median_ms"),
            ("mem0 on FAISS", "mem0-faiss", "median_ms"),
            ("mem0", "mem0", "median_ms"),
        ],
    ),
    (
        "Start to first recall",
        "seconds",
        "cold",
        [("memline", "memline-default", "seconds"), ("mem0", "mem0", "seconds")],
    ),
]


def draw(log: Path, image: Path) -> None:
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    panels = [panel for panel in _PANELS if any(each["row"] == panel[2] for each in entries)]
    figure = Figure(figsize=(9, 1.7 * (lines := -(-len(panels) // 2))), layout="constrained")
    for number, (title, unit, row, wanted) in enumerate(panels, 1):
        latest, size = _latest([each for each in entries if each["row"] == row])
        costs = {label: latest[system][measure] for label, system, measure in wanted if system in latest}
        axes = figure.add_subplot(lines, 2, number)
        colours = [_OURS if label.startswith("memline") else _THEIRS for label in costs]
        bars = axes.barh(list(costs), list(costs.values()), color=colours)
        axes.bar_label(bars, [f"{cost:,.{int(cost < 20)}f}" for cost in costs.values()], padding=3)
        axes.set_title(f"{title}, {size:,} memories" if size else title, fontsize=10)
        axes.set_xlabel(unit)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(image, dpi=130)


def _latest(entries: list[dict[str, Any]]) -> tuple[dict[str, dict[str, Any]], int]:
    """By system, and the size of their stores if the row has one."""
    cases = [(each["case"].partition(" "), each) for each in entries]
    size = max(int(memories or 0) for (_, _, memories), _ in cases)
    return {system: each for (system, _, memories), each in cases if int(memories or 0) == size}, size
