"""A report as a Matplotlib figure: per-class bars, and the confusion matrix if it was counted."""

import math
from collections.abc import Iterable

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hitrate._figures.confusion import Pairs
from hitrate._figures.report import ReportFigures, worst_first
from hitrate._inputs.dtypes import Array
from hitrate._views.tables import amount, class_name, percent, shorten
from hitrate.errors import InputValueError

_MOST_NAMES = 50
"""The most classes that one axis can name."""
_WORST_BARS = 25
_MOST_NUMBERED_CELLS = 10
_DIGITS_ACROSS = 42
"""The most that fit across a matrix. Past it, cells show shares instead of amounts."""
_MOST_CELLS = 125
"""A matrix with more classes is drawn in blocks, since a cell under a few pixels vanishes."""
_LONGEST_NAME = 24
_INCHES_PER_NAME, _INCHES_PER_LETTER = 0.145, 0.075
_BLUE = "#4285f4"


def plot(report: ReportFigures) -> Figure:
    if not report.count:
        raise InputValueError("no_rows", "There is nothing to plot: no rows were counted.")
    order = worst_first(report)
    order = order[report.support[order] > 0]
    bars = order if len(order) <= _MOST_NAMES else order[:_WORST_BARS]
    figure, panels = _lay_out(report, bars, with_curve=len(bars) < len(order))
    figure.suptitle(
        f"Accuracy {percent(report.accuracy)}, balanced {percent(report.balanced_accuracy)}"
    )
    _draw_bars(panels["bars"], report, bars)
    if "curve" in panels:
        _draw_curve(panels["curve"], report.recall[order])
    if report.cells is not None:
        _draw_matrix(panels["matrix"], report, report.cells.pairs)
    return figure


def _lay_out(
    report: ReportFigures, bars: Array, with_curve: bool
) -> tuple[Figure, dict[str, Axes]]:
    """A figure that grows with the number and the length of the names on it."""
    with_matrix = report.cells is not None
    lines = min(len(report.classes) if with_matrix or with_curve else len(bars), _MOST_NAMES)
    side = 2.6 + lines * _INCHES_PER_NAME
    margin = max(map(len, _names(report, bars))) * _INCHES_PER_LETTER
    grid, widths = [["bars"], ["curve"]] if with_curve else [["bars"]], [4.8]
    if with_matrix:
        grid, widths = [[*row, "matrix"] for row in grid], [*widths, side + 0.8]
    return pyplot.subplot_mosaic(
        grid,  # type: ignore[arg-type]
        width_ratios=widths,
        height_ratios=[2, 1][: len(grid)],
        figsize=(sum(widths) + (margin + 0.5) * len(widths), side + (margin + 0.5) * with_matrix),
        layout="constrained",
    )


def _draw_bars(axes: Axes, report: ReportFigures, positions: Array) -> None:
    recall = report.recall[positions]
    bars = axes.barh(range(len(positions)), recall, height=0.7, color=_BLUE)
    supports = map(amount, report.support[positions].tolist())
    texts = [f"{percent(share, 1)} of {n}" for share, n in zip(recall, supports, strict=True)]
    axes.bar_label(bars, texts, padding=3, fontsize=8)
    _name_ticks(axes.yaxis, _names(report, positions))
    axes.set(xlim=(0, 1.3), ylim=(len(positions) - 0.4, -0.6), xticks=np.linspace(0, 1, 5))
    axes.set_title("Recall, worst classes first")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_bounds(0, 1)


def _draw_curve(axes: Axes, recall: Array) -> None:
    # One step for each distinct value, which keeps a vocabulary's worth of classes quick to draw.
    heights, starts = np.unique(recall.round(3), return_index=True)
    axes.stairs(heights, [*starts, len(recall)], fill=True, color=_BLUE)
    axes.set(xlim=(0, len(recall)), ylim=(0, 1), xlabel="classes, worst first")
    axes.set_title(f"Recall of all {len(recall):,} classes")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_matrix(axes: Axes, report: ReportFigures, pairs: Pairs) -> None:
    size = len(report.classes)
    labels, predictions, amounts = pairs
    shares = amounts / report.support[labels]
    block = math.ceil(size / _MOST_CELLS)
    image = np.zeros((math.ceil(size / block),) * 2)
    np.maximum.at(image, (labels // block, predictions // block), shares)
    end = len(image) * block - 0.5
    # The root keeps rare mistakes visible beside the diagonal.
    shown = axes.imshow(
        image, "Blues", PowerNorm(0.5, 0, 1), interpolation="nearest", extent=(-0.5, end, end, -0.5)
    )
    meaning = "share of the label's rows"
    axes.figure.colorbar(
        shown,
        cax=axes.inset_axes((1.03, 0, 0.03, 1)),
        format=PercentFormatter(1),
        ticks=[0, 0.01, 0.1, 0.25, 0.5, 1],
        label=meaning if block == 1 else f"largest {meaning} in each {block} by {block} block",
    )
    axes.set(title="Confusion matrix", xlabel="prediction", ylabel="label")
    axes.grid(False)

    step = 1 if size <= _MOST_NAMES else int(MaxNLocator(20, integer=True).tick_values(0, size)[1])
    ticks = range(0, size, step)
    names = _names(report, ticks)
    _name_ticks(axes.yaxis, names, step)
    _name_ticks(axes.xaxis, names, step, rotation=90 if sum(map(len, names)) > 24 else 0)
    if size <= _MOST_NUMBERED_CELLS:
        texts = [amount(value) for value in amounts.tolist()]
        if max(map(len, texts), default=0) * size > _DIGITS_ACROSS:
            texts = [percent(share, 0) for share in shares]
        for row, column, text, share in zip(labels, predictions, texts, shares, strict=True):
            colour = "white" if share > 0.35 else "black"
            axes.text(column, row, text, color=colour, size=8, ha="center", va="center")


def _names(report: ReportFigures, positions: Iterable[int]) -> list[str]:
    return [shorten(class_name(report.classes[at]), _LONGEST_NAME) for at in positions]


def _name_ticks(axis: Axis, names: list[str], step: int = 1, rotation: int = 0) -> None:
    places = range(0, len(names) * step, step)
    axis.set_ticks(places, names, size=9, rotation=rotation, parse_math=False, usetex=False)
