"""What a comparison says, whether as text or as HTML."""

import math
from collections.abc import Iterator

from hitrate._figures.comparison import ComparisonFigures
from hitrate._views.phrases import NO_ROWS, NOT_INDEPENDENT, hits_in_rows, ignored_rows
from hitrate._views.tables import UNDEFINED, Cell, Table, amount, cells, decimals_for, percent


def describe_comparison(comparison: ComparisonFigures) -> Iterator[Table]:
    difference, (low, high) = comparison.difference, comparison.interval()
    decimals = decimals_for(difference)

    def points(share: float) -> str:
        return UNDEFINED if math.isnan(share) else f"{share * 100:+.{decimals}f}"

    def model(name: str, accuracy: float, only: int) -> list[Cell]:
        hits = hits_in_rows(comparison.both + only, comparison.count)
        return cells(f"accuracy of {name}", percent(accuracy, decimals), hits)

    interval = "" if math.isnan(low) else f", 95% interval {points(low)} to {points(high)}"
    yield Table(
        "<><",
        [
            cells("B minus A", points(difference), f"points{interval}"),
            model("A", comparison.accuracy_a, comparison.only_a),
            model("B", comparison.accuracy_b, comparison.only_b),
            cells("p-value", _p_value(comparison.p_value), "exact two-sided McNemar test"),
        ],
        notes=[_verdict(comparison), *ignored_rows(comparison.ignored)],
    )
    if comparison.count:
        rows = [
            cells("A right", amount(comparison.both), amount(comparison.only_a)),
            cells("A wrong", amount(comparison.only_b), amount(comparison.neither)),
        ]
        yield Table("<>>", rows, header=["", "B right", "B wrong"])


def _verdict(comparison: ComparisonFigures) -> str:
    if not comparison.count:
        return NO_ROWS
    if not comparison.independent:
        return f"No interval or p-value: {NOT_INDEPENDENT}"
    if comparison.p_value >= 0.05:
        return "The difference is not significant at the 5% level."
    better = "B" if comparison.difference > 0 else "A"
    return f"{better} is more accurate, and the difference is significant at the 5% level."


def _p_value(p: float) -> str:
    if math.isnan(p):
        return UNDEFINED
    return f"{p:.3g}" if p >= 1e-300 else "<1e-300"
