"""Each system's cost at the largest store, from the latest figures that a run has logged."""

import json
from pathlib import Path

from matplotlib.figure import Figure

_OURS, _THEIRS = "#17548f", "#c2571a"
_LABELS = {
    "memline": "memline",
    "memline-history": "memline, with history",
    "memline-default": "memline, default model",
    "mem0-faiss": "mem0 on FAISS",
    "mem0": "mem0",
}
_PANELS = (("Taking in a conversation", "ingest", "cpu_ms"), ("One warm recall", "recall", "median_ms"))


def draw(log: Path, image: Path) -> None:
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    for axes, (title, row, measure) in zip(figure.subplots(1, 2), _PANELS, strict=True):
        latest = {each["case"]: each[measure] for each in entries if each["row"] == row}
        size = max(int(case.split()[1]) for case in latest)
        costs = {system: latest[f"{system} {size}"] for system in _LABELS if f"{system} {size}" in latest}
        colours = [_OURS if system.startswith("memline") else _THEIRS for system in costs]
        bars = axes.barh([_LABELS[system] for system in costs], list(costs.values()), color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(title=f"{title}\nat {size:,} memories", xlabel="milliseconds of CPU")
        axes.invert_yaxis()
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(image, dpi=130)
