"""`Comparison`: what `compare` found."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from hitrate._figures.comparison import ComparisonFigures
from hitrate._views.comparison import describe_comparison
from hitrate._views.shown import FORMAT_KEY, RESULT_FORMAT, Shown, saved_figures
from hitrate._views.tables import Table

__all__ = ["Comparison"]


class Comparison(ComparisonFigures, Shown):
    """How two models did on the same rows. Comparisons of separate rows add with `+`.

    Args:
        both: The number of rows that both models got right.
        only_a: The number that only model A got right.
        only_b: The number that only model B got right.
        neither: The number that both got wrong.
        ignored: The number of rows left out.
        independent: False where rows had several axes, like tokens or pixels. `p_value` and
            `interval()` are then NaN.

    >>> Comparison(both=70, only_a=5, only_b=15, neither=10)
    <Comparison difference=+0.1 p_value=0.0414 count=100>
    """

    def _named_figures(self) -> dict[str, Any]:
        names = ("accuracy_a", "accuracy_b", "difference", "p_value", "count")
        figures = {name: getattr(self, name) for name in names}
        return figures | {"interval": self.interval()} | asdict(self)

    def __repr__(self) -> str:
        return (
            f"<Comparison difference={self.difference:+.6g} p_value={self.p_value:.3g} "
            f"count={self.count}>"
        )

    def __add__(self, other: "Comparison") -> "Comparison":
        if not isinstance(other, Comparison):
            return NotImplemented
        return Comparison(
            self.both + other.both,
            self.only_a + other.only_a,
            self.only_b + other.only_b,
            self.neither + other.neither,
            self.ignored + other.ignored,
            self.independent and other.independent,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {FORMAT_KEY: RESULT_FORMAT, **vars(self)}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved_figures(saved))

    def _tables(self) -> Iterable[Table]:
        return describe_comparison(self)
