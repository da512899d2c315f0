"""The confusion matrix."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hitrate._figures.report import ReportFigures
from hitrate._views.plots.parts import MOST_NAMES, name_ticks, short_names
from hitrate._views.tables import amount, percent

_MOST_NUMBERED_CELLS = 10
_DIGITS_ACROSS = 42
"""The most that fit across a matrix. Past it, cells show shares instead of amounts."""
_MOST_CELLS = 125
"""A matrix with more classes is drawn in blocks, since a cell under a few pixels vanishes."""


def draw_matrix(axes: Axes, report: ReportFigures) -> None:
    assert report.cells is not None
    size = len(report.classes)
    labels, predictions, amounts = report.cells.pairs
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

    step = 1 if size <= MOST_NAMES else int(MaxNLocator(20, integer=True).tick_values(0, size)[1])
    ticks = range(0, size, step)
    names = short_names(report.classes[at] for at in ticks)
    name_ticks(axes.yaxis, names, step)
    name_ticks(axes.xaxis, names, step, rotation=90 if sum(map(len, names)) > 24 else 0)
    if size <= _MOST_NUMBERED_CELLS:
        texts = [amount(value) for value in amounts.tolist()]
        if max(map(len, texts), default=0) * size > _DIGITS_ACROSS:
            texts = [percent(share, 0) for share in shares]
        for row, column, text, share in zip(labels, predictions, texts, shares, strict=True):
            colour = "white" if share > 0.35 else "black"
            axes.text(column, row, text, color=colour, size=8, ha="center", va="center")
