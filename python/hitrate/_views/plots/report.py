"""A report's panels, in a figure that grows with the number and the length of their names."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hitrate._figures.report import ReportFigures, most_missed, worst_first
from hitrate._views.groups import counted_groups
from hitrate._views.phrases import with_interval
from hitrate._views.plots import parts
from hitrate._views.plots.classes import draw_bars, draw_curve, draw_misses
from hitrate._views.plots.matrix import draw_matrix
from hitrate._views.plots.reliability import draw_reliability
from hitrate._views.report import leads_with_misses
from hitrate._views.tables import number, percent, span

_WIDTH = 5.2


class _Panel(NamedTuple):
    draw: Callable[[Axes], None]
    width: float
    height: float


def draw_report(figure: Figure, report: ReportFigures) -> None:
    parts.check_has_rows(report.count)
    loss = "" if report.fit is None else f", loss {number(report.loss)}"
    interval = with_interval(span(report.interval()))
    accuracy = percent(report.accuracy) + (interval and f" ({interval})")
    figure.suptitle(
        f"Accuracy {accuracy}, balanced {percent(report.balanced_accuracy)}{loss}", size=11
    )
    left, right = [*_groups(report), *_classes(report)], []
    if report.cells is not None:
        side = 3.2 + 0.75 * parts.INCHES_PER_NAME * min(len(report.classes), parts.MOST_NAMES)
        margin = parts.margin_for(parts.short_names(report.classes[: parts.MOST_NAMES]))
        right.append(_Panel(partial(draw_matrix, report=report), side + margin, side + margin - 1))
    if report.calibration is not None:
        draw = partial(draw_reliability, report=report, calibration=report.calibration)
        is_left = right and _height(left) < _height(right)
        (left if is_left else right).append(_Panel(draw, _WIDTH, 3.8))
    columns = [column for column in (left, right) if column]
    widths = [max(panel.width for panel in column) for column in columns]
    figure.set_size_inches(sum(widths), 0.4 + max(map(_height, columns)))
    grid = figure.add_gridspec(1, len(columns), width_ratios=widths)
    for at, column in enumerate(columns):
        cells = grid[at].subgridspec(len(column), 1, height_ratios=[p.height - 0.8 for p in column])
        for row, panel in enumerate(column):
            panel.draw(figure.add_subplot(cells[row]))


def _classes(report: ReportFigures) -> list[_Panel]:
    order = shown = worst_first(report)
    draw, title = draw_bars, "Recall, worst classes first"
    if leads_with_misses(report):
        shown, draw = most_missed(report)[: parts.WORST_SHOWN], draw_misses
        title = f"The {len(shown)} most missed of {len(order):,} classes"
    elif len(order) > parts.MOST_NAMES:
        shown = order[: parts.WORST_SHOWN]
        title = f"The worst {len(shown)} of {len(order):,} classes"
    names = parts.short_names(report.classes[at] for at in shown)
    panels = [_list(partial(draw, report=report, positions=shown, title=title), names)]
    if len(shown) < len(order):
        panels.append(_Panel(partial(draw_curve, recall=report.recall[order]), _WIDTH, 2.4))
    return panels


def _groups(report: ReportFigures) -> list[_Panel]:
    groups = counted_groups(report)
    shown = dict(groups if len(groups) <= parts.MOST_NAMES else groups[: parts.WORST_SHOWN])
    names = parts.short_names(shown)

    def draw(axes: Axes) -> None:
        axes.axvline(report.accuracy, color=parts.DARK, linestyle="--", linewidth=1)
        shares = [group.accuracy for group in shown.values()]
        parts.draw_intervals(axes, names, shares, [group.interval() for group in shown.values()])
        parts.in_percent(axes.xaxis)
        cut = f"The worst {len(shown)} of {len(groups):,} groups"
        axes.set_title(cut if len(shown) < len(groups) else "Groups, worst first")
        axes.set_xlabel("accuracy, with 95% intervals; dashed for all rows")

    return [_list(draw, names)] if groups else []


def _list(draw: Callable[[Axes], None], names: list[str]) -> _Panel:
    return _Panel(draw, _WIDTH + parts.margin_for(names), 1.5 + parts.INCHES_PER_NAME * len(names))


def _height(column: list[_Panel]) -> float:
    return sum(panel.height for panel in column)
