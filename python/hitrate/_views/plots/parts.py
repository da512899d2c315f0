"""What the panels share."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hitrate._views.tables import shorten, telling_names
from hitrate.errors import InputValueError

BLUE, GREY, DARK = "#4285f4", "#9aa0a6", "#3c4043"
MOST_NAMES = 50
"""The most that one axis can name."""
WORST_SHOWN = 25
"""Of more than that, this many."""
INCHES_PER_NAME = 0.19

_LONGEST_NAME = 24
_INCHES_PER_LETTER = 0.075


def check_has_rows(count: int) -> None:
    if not count:
        raise InputValueError("no_rows", "There is nothing to plot: no rows were counted.")


def short_names(labels: Iterable[float | str]) -> list[str]:
    return [shorten(name, _LONGEST_NAME) for name in telling_names(labels, _LONGEST_NAME)]


def margin_for(names: Sequence[str]) -> float:
    """The inches that these names take beside an axis."""
    return 0.5 + max(map(len, names), default=0) * _INCHES_PER_LETTER


def name_ticks(axis: Axis, names: Sequence[str], step: int = 1, rotation: int = 0) -> None:
    places = range(0, len(names) * step, step)
    axis.set_ticks(places, names, size=9, rotation=rotation, parse_math=False, usetex=False)


def draw_intervals(
    axes: Axes,
    names: Sequence[str],
    values: Sequence[float],
    intervals: Sequence[tuple[float, float]],
    colours: str | Sequence[str] = BLUE,
) -> None:
    """A dot for each value, from the top down, on a line that spans its interval."""
    places, (low, high) = range(len(names)), np.array(intervals).T
    axes.hlines(places, low, high, colors=colours, linewidth=2)
    axes.scatter(values, places, c=colours, s=24, zorder=3)
    name_ticks(axes.yaxis, names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(axis="x", alpha=0.3)
    without_frame(axes)


def in_percent(axis: Axis) -> None:
    axis.set_major_formatter(PercentFormatter(1))


def without_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
