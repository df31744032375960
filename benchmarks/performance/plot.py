"""Cost against store size, from the latest figures that a run has logged."""

import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

_SERIES = {
    "mem0": ("mem0, default store", "#c2571a", "s"),
    "mem0-faiss": ("mem0, FAISS store", "#e0a030", "D"),
    "memline-history": ("memline, with history", "#3f9b7a", "v"),
    "memline-default": ("memline, default model", "#6aa5d8", "^"),
    "memline": ("memline", "#17548f", "o"),
}
_PANELS = (
    ("Ingest: CPU for one conversation", ("ingest",), "cpu_ms"),
    ("Warm recall: median CPU", ("recall", "large"), "median_ms"),
)


def draw(log: Path, image: Path) -> None:
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (title, rows, measure) in zip(figure.subplots(1, 2), _PANELS, strict=True):
        for system, (label, colour, marker) in _SERIES.items():
            cases = [(*each["case"].split(" ", 1), each) for each in entries if each["row"] in rows]
            latest = {
                int(size): each[measure] for name, size, each in cases if name == system and size.isdigit()
            }
            sizes = sorted(latest)
            axes.plot(sizes, [latest[size] for size in sizes], color=colour, marker=marker, label=label)
        axes.set_xscale("symlog", linthresh=1000, linscale=0.6)
        axes.set_xticks(sorted({size for line in axes.lines for size in line.get_xdata()}))
        axes.set(title=title, xlabel="memories of one user", ylabel="milliseconds", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            axis.set_minor_formatter(NullFormatter())
        axes.set_ylim(1, 1000)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(image, dpi=130)
