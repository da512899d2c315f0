"""Each class's recall."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hitrate._figures.report import ReportFigures
from hitrate._inputs.dtypes import Array
from hitrate._views.plots import parts
from hitrate._views.tables import amount, percent


def draw_bars(axes: Axes, report: ReportFigures, positions: Array, title: str) -> None:
    recall, places = report.recall[positions], range(len(positions))
    axes.barh(places, np.nan_to_num(recall), height=0.7, color=parts.BLUE)
    low, high = (ends[positions] for ends in report.interval(of="recall"))
    axes.hlines(places, low, high, colors=parts.DARK, linewidth=1)
    for place, share, rows in zip(places, recall, report.support[positions].tolist(), strict=True):
        text = "never a label" if math.isnan(share) else f"{percent(share, 1)} of {amount(rows)}"
        axes.text(1.03, place, text, size=8, va="center")
    parts.name_ticks(axes.yaxis, parts.short_names(report.classes[at] for at in positions))
    axes.set(xlim=(0, 1.35), ylim=(len(positions) - 0.4, -0.6), xticks=np.linspace(0, 1, 5))
    axes.set(title=title, xlabel="recall" + ", with 95% intervals" * (not np.isnan(low).all()))
    parts.in_percent(axes.xaxis)
    parts.without_frame(axes)
    axes.spines["bottom"].set_bounds(0, 1)


def draw_misses(axes: Axes, report: ReportFigures, positions: Array, title: str) -> None:
    support = report.support[positions]
    misses = (support - report.correct[positions]).astype(support.dtype)
    bars = axes.barh(range(len(positions)), misses, height=0.7, color=parts.BLUE)
    texts = [
        f"{amount(a)} of {amount(b)}"
        for a, b in zip(misses.tolist(), support.tolist(), strict=True)
    ]
    axes.bar_label(bars, texts, padding=3, fontsize=8)
    parts.name_ticks(axes.yaxis, parts.short_names(report.classes[at] for at in positions))
    axes.set(xlim=(0, 1.35 * misses.max()), ylim=(len(positions) - 0.4, -0.6))
    axes.set(title=title, xlabel="weight missed" if report.weighted else "rows missed")
    parts.without_frame(axes)


def draw_curve(axes: Axes, recall: Array) -> None:
    """`recall` rises, and ends with NaN for the classes that are never a label."""
    known = recall[~np.isnan(recall)]
    # One step for each distinct value, which keeps a vocabulary's worth of classes quick to draw.
    heights, starts = np.unique(known.round(3), return_index=True)
    axes.stairs(heights, [*starts, len(known)], fill=True, color=parts.BLUE)
    axes.set(xlim=(0, len(recall)), ylim=(0, 1), xlabel="classes, worst first")
    if len(known) < len(recall):
        axes.axvspan(len(known), len(recall), color=parts.GREY, alpha=0.3, linewidth=0)
        axes.set_xlabel(
            f"classes, worst first; {len(recall) - len(known):,} in grey are never a label"
        )
    axes.set_title(f"Recall of all {len(recall):,} classes")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    parts.in_percent(axes.yaxis)
    parts.without_frame(axes)
