"""The geometry of a bar chart. Bars are one unit wide, in a plot that is 100 units high."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Piece:
    """One series' part of a bar."""

    top: float
    height: float
    figure: str


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    caption: str
    series: list[str]
    bars: list[tuple[str, list[Piece]]]
    scale: list[str]
    """The figures at the top, middle and foot of the plot."""
    is_empty: bool


def count(value: float) -> str:
    return f"{value:,.0f}"


def dollars(value: float) -> str:
    """A call to a small model costs far less than a cent."""
    places = 2 if value == 0 or value >= 0.1 else 1 - math.floor(math.log10(value))
    return f"${value:,.{places}f}"


def stacked(
    title: str,
    caption: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    written: Callable[[float], str] = count,
) -> Chart:
    columns = list(zip(*series.values(), strict=True))
    most = max(map(sum, columns))
    ceiling = _round_up(max(most, 2) if written is count else most or 1)
    bars = []
    for label, column in zip(labels, columns, strict=True):
        top, pieces = 100.0, []
        for value in column:
            # What is not zero stays visible beside a tall bar.
            height = min(top, max(100 * value / ceiling, 1)) if value else 0
            top -= height
            pieces.append(Piece(round(top, 2), round(height, 2), written(value)))
        bars.append((label, pieces))
    scale = [written(ceiling), written(ceiling / 2), written(0)]
    return Chart(title, caption, list(series), bars, scale, is_empty=not most)


def _round_up(value: float) -> float:
    """To a round figure whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * times for times in (1, 2, 4, 6, 8, 10, 20) if unit * times >= value)
