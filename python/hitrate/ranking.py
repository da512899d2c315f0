"""`Ranking`: what `rank` found."""

from collections.abc import Iterable
from dataclasses import fields
from types import ModuleType
from typing import TYPE_CHECKING, Any

from hitrate._figures.loss import Fit
from hitrate._figures.ranking import RankingFigures
from hitrate._views.figures import data_frame
from hitrate._views.ranking import describe_ranking
from hitrate._views.shown import FORMAT_KEY, RESULT_FORMAT, Shown, saved_figures
from hitrate._views.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Ranking"]

_PER_MODEL = ("accuracy", "loss", "perplexity", "brier", "ece")
_FIGURES = ("names", "tied_with_best", "k", "count", "ignored", "samples", "clusters", "weighted")


class Ranking(RankingFigures, Shown):
    """How several models did on the same rows. Print it for a table.

    Attributes:
        k: A row was a hit if its label was among this many best classes.
        count: The number of rows that were counted.
        ignored: The number of rows left out.
        weighted: Whether any rows had weights.
        independent: False where rows had several axes, like tokens or pixels, or lay in clusters.
        samples: The number of samples with counted rows, or None if the rows are independent.
        clusters: The number of such clusters, or None without `cluster`.
    """

    def to_frame(self) -> Any:
        """A pandas table with a row for each model, best first. `p_value` is against the best."""
        names, tied = self.names, set(self.tied_with_best)
        low, high = zip(*map(self.interval, names), strict=True)
        columns: dict[str, Any] = {
            "accuracy": list(self.accuracy.values()),
            "low": low,
            "high": high,
        }
        columns["p_value"] = [self.p_value(names[0], name) for name in names]
        columns["tied_with_best"] = [name in tied for name in names]
        for figure in _PER_MODEL[1:] if self.fits else ():
            columns[figure] = list(getattr(self, figure).values())
        return data_frame("model", names, columns)

    def _named_figures(self, with_arrays: bool = True) -> dict[str, Any]:
        names = self.names
        figures = {name: getattr(self, name) for name in (*_FIGURES, "independent", *_PER_MODEL)}
        return figures | {
            "interval": {name: self.interval(name) for name in names},
            "p_value": {name: self.p_value(names[0], name) for name in names},
        }

    def _title(self) -> str:
        return "Models by accuracy"

    def _tables(self) -> Iterable[Table]:
        return describe_ranking(self)

    def _draw(self, plots: ModuleType, figure: "Figure") -> None:
        plots.draw_ranking(figure, self)

    def __repr__(self) -> str:
        return f"<Ranking best={self.names[0]!r} models={len(self.given)} count={self.count}>"

    def __getstate__(self) -> dict[str, Any]:
        figures = {field.name: getattr(self, field.name) for field in fields(self)}
        fits = None if self.fits is None else [(*fit,) for fit in self.fits]
        return {FORMAT_KEY: RESULT_FORMAT, **figures, "fits": fits}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        fits = saved["fits"] and [Fit(*each) for each in saved["fits"]]
        vars(self).update(saved_figures(saved), fits=fits)
