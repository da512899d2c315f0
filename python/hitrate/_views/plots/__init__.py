"""Results as Matplotlib figures. Only this package imports Matplotlib.

report     lays out a report's panels: `classes`, `matrix`, `reliability` and its groups
models     a comparison, and a ranking
parts      what the panels share
"""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from hitrate._views.plots.models import draw_comparison, draw_ranking
from hitrate._views.plots.report import draw_report

__all__ = ["as_picture", "draw_comparison", "draw_ranking", "draw_report", "on_screen"]


def on_screen(draw: Callable[[Figure], None]) -> Figure:
    """A figure that pyplot shows."""
    from matplotlib import pyplot

    figure = pyplot.figure(layout=_layout())
    try:
        draw(figure)
    except BaseException:
        pyplot.close(figure)
        raise
    return figure


def as_picture(draw: Callable[[Figure], None]) -> str:
    """The data URL of an SVG. It opens no window, whatever the back end."""
    svg = io.BytesIO()
    # The browser sets the text, so it has the letters that Matplotlib's fonts lack.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "hitrate"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(layout=_layout())
        draw(figure)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _layout() -> ConstrainedLayoutEngine:
    return ConstrainedLayoutEngine(h_pad=0.12, w_pad=0.12)
