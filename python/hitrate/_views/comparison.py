"""What a comparison says, in any view."""

import math
from collections.abc import Iterator
from functools import partial

from hitrate._figures.comparison import ComparisonFigures, why_untested
from hitrate._views.phrases import (
    CLIP,
    NO_ROWS,
    accuracy_name,
    hits_in_rows,
    ignored_rows,
    independent_units,
    with_interval,
)
from hitrate._views.tables import (
    UNDEFINED,
    Cell,
    Table,
    amount,
    cells,
    class_name,
    counted,
    decimals_for,
    number,
    p_value,
    percent,
    span,
)


def describe_comparison(comparison: ComparisonFigures) -> Iterator[Table]:
    rows = [*_accuracies(comparison), *_likeness(comparison), *_losses(comparison)]
    notes = [_verdict(comparison), *_loss_verdict(comparison), *_not_finite(comparison)]
    if comparison.names != ("A", "B"):
        notes.insert(0, "A is {}, and B is {}.".format(*map(class_name, comparison.names)))
    if comparison.has_labels:
        notes += independent_units(comparison.samples, comparison.clusters)
    notes += ["The percentages are weighted."] * comparison.weighted
    yield Table("<><", rows, notes=[*notes, *ignored_rows(comparison.ignored)])
    if comparison.count and comparison.has_labels:
        rows = [
            cells("A right", amount(comparison.both), amount(comparison.only_a)),
            cells("A wrong", amount(comparison.only_b), amount(comparison.neither)),
        ]
        yield Table("<>>", rows, header=["", "B right", "B wrong"])


def _accuracies(comparison: ComparisonFigures) -> Iterator[list[Cell]]:
    if not comparison.has_labels:
        return
    decimals = decimals_for(comparison.difference)

    def points(share: float) -> str:
        return UNDEFINED if math.isnan(share) else f"{share * 100:+.{decimals}f}"

    interval = with_interval(span(comparison.interval(), points))
    yield cells(
        "B minus A", points(comparison.difference), "points" + (interval and f", {interval}")
    )
    for name, accuracy, only in (
        ("A", comparison.accuracy_a, comparison.only_a),
        ("B", comparison.accuracy_b, comparison.only_b),
    ):
        hits = hits_in_rows(comparison.both + only, comparison.count)
        yield cells(f"{accuracy_name(comparison.k)} of {name}", percent(accuracy, decimals), hits)
    test = (
        "exact two-sided McNemar test" if comparison.paired.is_exact else "two-sided paired t-test"
    )
    yield cells("p-value", p_value(comparison.p_value), test)


def _likeness(comparison: ComparisonFigures) -> Iterator[list[Cell]]:
    if (share := comparison.agreement) is not None:
        agreement = percent(share, decimals_for(1 - share))
        yield cells("agreement", agreement, "of the rows get the same prediction")
    if comparison.kl is not None:
        yield cells("KL(A || B)", number(comparison.kl), "nats")


def _losses(comparison: ComparisonFigures) -> Iterator[list[Cell]]:
    if comparison.loss_a is None:
        return
    signed = partial(number, signed=True)
    yield cells("loss of A", number(comparison.loss_a), "")
    yield cells("loss of B", number(comparison.loss_b), "")
    interval = with_interval(span(comparison.interval(of="loss"), signed))
    yield cells("B's minus A's", signed(comparison.loss_difference), interval)


def _verdict(comparison: ComparisonFigures) -> str:
    if not comparison.count:
        return NO_ROWS
    if not comparison.has_labels:
        return f"{counted(comparison.count, 'row was', 'rows were')} compared, without labels."
    if math.isnan(comparison.p_value):
        return f"No interval or p-value: {why_untested(comparison)}"
    if comparison.verdict == "unclear":
        in_what = "" if comparison.loss_a is None else " in accuracy"
        return f"The difference{in_what} is not significant at the 5% level."
    better = "B" if comparison.verdict == "better" else "A"
    return f"{better} is more accurate, and the difference is significant at the 5% level."


def _loss_verdict(comparison: ComparisonFigures) -> list[str]:
    if comparison.loss_a is None:
        return []
    low, high = comparison.interval(of="loss")
    if low <= 0 <= high:
        return ["The difference in loss is not significant."]
    return [f"{'A' if low > 0 else 'B'} has the lower loss, significantly."] * (low <= high)


def _not_finite(comparison: ComparisonFigures) -> Iterator[str]:
    losses = [each for each in (comparison.loss_a, comparison.loss_b) if each is not None]
    if comparison.count and any(map(math.isnan, [*losses, comparison.kl or 0])):
        yield "A figure is missing, since a row has a NaN, +inf, or nothing but -inf."
    if math.inf in losses:
        yield f"A model gives some label a probability of 0, whose loss is infinite. {CLIP}"
    if comparison.kl == math.inf:
        yield "KL is infinite, since B gives a probability of 0 where A does not."
