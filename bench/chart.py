"""Draws docs/benchmarks.png from the tables of that page: SHORE's speed, as a ratio to the fastest other contender."""

import re
from dataclasses import dataclass

from matplotlib.figure import Figure

from page import PAGE, published_tables

# The columns that have that ratio; of a table's, the first counts. In those of INVERTED it is one of times.
RATIOS = ("to the fastest peer", "to the fastest", "to the faster", "to numpy", "to tiled")
AGAINST = ("directly", "zeromq", "parallel hdf5", "copy")
INVERTED = ("s, best (median)", "µs, best (median)")

COLUMNS = 2
TICKS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
COLOURS = {"met": "#2b7a4b", "**missed**": "#c4501b", "-": "#8a8a8a"}
NUMBER = re.compile(r"[\d.]+(?=x)")


@dataclass(frozen=True)
class Bar:
    name: str
    ratio: float
    target: float | None
    result: str


def read_bar(heading: list[str], row: list[str]) -> Bar | None:
    cells = dict(zip(heading, row, strict=True))
    column = "ratio" if heading[1] in AGAINST else next((name for name in RATIOS if name in cells), "")
    ratios, targets = NUMBER.findall(cells.get(column, "")), NUMBER.findall(cells["target"])
    if not ratios:
        return None

    power = -1 if column == "ratio" and heading[0] in INVERTED else 1
    target = float(targets[-1 if column == "to tiled" else 0]) ** power if targets else None
    return Bar(row[0], float(ratios[0]) ** power, target, cells["result"])


def draw(bars: list[Bar]) -> Figure:
    length = -(-len(bars) // COLUMNS)
    figure = Figure(figsize=(11, 1 + 0.19 * length), layout="constrained")
    figure.suptitle("Speed against the fastest other contender. Green: target met. Orange: missed. Stroke: the target.")

    for column, axes in enumerate(figure.subplots(1, COLUMNS)):
        part = bars[column * length : (column + 1) * length]
        names = [bar.name for bar in part]
        axes.barh(names, [bar.ratio - 1 for bar in part], left=1, color=[COLOURS[bar.result] for bar in part])
        axes.scatter([bar.target or float("nan") for bar in part], names, marker="|", color="black", zorder=3)
        axes.set_xscale("log")
        axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
        axes.set(xlim=(TICKS[0] * 0.8, TICKS[-1] * 1.5), ylim=(length - 0.5, -0.5), axisbelow=True)
        axes.minorticks_off()
        axes.tick_params(labelsize=8)
        axes.grid(axis="x", color="#dddddd")
    return figure


if __name__ == "__main__":
    found = (read_bar(table[0], row) for table in published_tables() for row in table[1:])
    draw([bar for bar in found if bar]).savefig(PAGE.with_suffix(".png"), dpi=100)
