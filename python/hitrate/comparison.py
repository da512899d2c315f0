"""`Comparison`: what `compare` found."""

from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from hitrate._figures.clusters import Clusters
from hitrate._figures.comparison import ComparisonFigures, PairSums, joined_sums
from hitrate._views.comparison import describe_comparison
from hitrate._views.figures import data_frame
from hitrate._views.shown import FORMAT_KEY, RESULT_FORMAT, Shown, saved_figures
from hitrate._views.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Comparison"]

_COUNTS = ("both", "only_a", "only_b", "neither", "ignored")
_FIGURES = (
    *("names", "k", "accuracy_a", "accuracy_b", "difference", "p_value", "count", *_COUNTS),
    *("agreement", "loss_a", "loss_b", "loss_difference", "kl", "samples", "clusters", "weighted"),
    "independent",
)


class Comparison(ComparisonFigures, Shown):
    """How two models did on the same rows. Comparisons of separate rows add with `+`.

    Args:
        both: The number of rows that both models got right.
        only_a: The number that only model A got right.
        only_b: The number that only model B got right.
        neither: The number that both got wrong.
        ignored: The number of rows left out.
        independent: False where rows had several axes, like tokens or pixels, or lay in clusters.
            These counts alone then give no `p_value` or `interval()`.
        names: What to call the two models.
        k: A row was a hit if its label was among this many best classes.

    >>> Comparison(both=70, only_a=5, only_b=15, neither=10)
    <Comparison difference=+0.1 p_value=0.0414 count=100>
    """

    def to_frame(self) -> Any:
        """A pandas table with a row for each of the two models."""
        columns: dict[str, Any] = {"accuracy": [self.accuracy_a, self.accuracy_b]}
        if self.loss_a is not None:
            columns["loss"] = [self.loss_a, self.loss_b]
        return data_frame("model", self.names, columns)

    def _named_figures(self, with_arrays: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIGURES} | {
            "interval": self.interval(),
            "loss_interval": None if self.loss_a is None else self.interval(of="loss"),
            "verdict": self.verdict if self.p_value >= 0 else None,
        }

    def _title(self) -> str:
        return f"{self.names[1]} against {self.names[0]}"

    def _tables(self) -> Iterable[Table]:
        return describe_comparison(self)

    def _draw(self, plots: ModuleType, figure: "Figure") -> None:
        plots.draw_comparison(figure, self)

    def __repr__(self) -> str:
        if not self.has_labels:
            return f"<Comparison agreement={self.agreement:.6g} count={self.count}>"
        return (
            f"<Comparison difference={self.difference:+.6g} p_value={self.p_value:.3g} "
            f"count={self.count}>"
        )

    def __eq__(self, other: object) -> bool:
        """Whether the counts are equal, and so is each sum that both have."""
        if not isinstance(other, Comparison):
            return NotImplemented
        sums = zip(self.sums.totals, other.sums.totals, strict=True)
        return self._table == other._table and all(a == b or None in (a, b) for a, b in sums)

    def __hash__(self) -> int:
        return hash(self._table)

    @property
    def _table(self) -> tuple[int, ...]:
        return *(getattr(self, name) for name in _COUNTS), self.independent

    def __add__(self, other: "Comparison") -> "Comparison":
        if not isinstance(other, Comparison):
            return NotImplemented
        counts = {name: getattr(self, name) + getattr(other, name) for name in _COUNTS}
        return Comparison(
            **counts,
            independent=self.independent and other.independent,
            names=other.names if self.names == Comparison.names else self.names,
            k=self.k if self.count else other.k,
            _sums=joined_sums(self, other),
        )

    def __getstate__(self) -> dict[str, Any]:
        sums = self._sums and self._sums._asdict()
        if sums and (clusters := sums["clusters"]):
            sums["clusters"] = clusters.cells, clusters.sums
        return {FORMAT_KEY: RESULT_FORMAT, **vars(self), "_sums": sums}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        sums = saved.get("_sums") and PairSums(**saved["_sums"])
        if sums and sums.clusters:
            clusters = Clusters()
            clusters.add(*saved["_sums"]["clusters"])
            sums = sums._replace(clusters=clusters)
        vars(self).update(saved_figures(saved), _sums=sums)
