"""The reliability diagram: how often the predictions of each confidence are right."""

import numpy as np
from matplotlib.axes import Axes

from hitrate._figures.loss import Calibration
from hitrate._figures.report import ReportFigures
from hitrate._figures.statistics import wilson_each
from hitrate._views.plots import parts
from hitrate._views.tables import percent


def draw_reliability(axes: Axes, report: ReportFigures, calibration: Calibration) -> None:
    count, confidence, accuracy = calibration
    edges, used = np.linspace(0, 1, len(count) + 1), count > 0
    shares = count / (count.sum() or 1)
    axes.stairs(shares, edges, fill=True, color=parts.GREY, alpha=0.35, label="share of the rows")
    axes.plot([0, 1], [0, 1], "--", color=parts.DARK, linewidth=1, label="calibrated")
    is_plain = report.independent and not report.weighted
    label = "accuracy" + ", with 95% intervals" * is_plain
    axes.plot(confidence[used], accuracy[used], "o-", color=parts.BLUE, markersize=4, label=label)
    axes.vlines(confidence, *wilson_each(accuracy, count * is_plain, 0.95), parts.BLUE, linewidth=1)
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="probability of the predicted class")
    axes.set_title(f"Reliability: calibration error {percent(report.ece or 0)}")
    axes.legend(fontsize=8, loc="upper left", frameon=False)
    parts.in_percent(axes.xaxis)
    parts.in_percent(axes.yaxis)
    parts.without_frame(axes)
