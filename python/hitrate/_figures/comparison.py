"""Every figure of a comparison, derived from how the two models did on each row."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from hitrate._figures.clusters import Clusters
from hitrate._figures.paired import Paired
from hitrate._figures.report import check_has_loss
from hitrate._figures.spread import SAMPLES, Spread, spreads_length, why_no_interval
from hitrate._figures.statistics import SIGNIFICANCE
from hitrate._inputs.dtypes import Array
from hitrate._inputs.terms import joint_quantities
from hitrate.errors import InputValueError

DIFFERENCE, LOSS_DIFFERENCE = 2, 5
"""Their positions among a pair's `joint_quantities`."""


class PairSums(NamedTuple):
    """What the four counts of a comparison do not tell. Whatever was not found is None.

    Attributes:
        rows, weight, samples: Those counted. A plain row is a sample.
        hits_a, hits_b: The weight of each model's hits, if there were labels.
        agreement, loss_a, loss_b, divergence: Weighted sums over the rows.
        spreads: Over the samples or clusters, unless the rows are plain and counts say all.
    """

    rows: int
    weight: float
    hits_a: float | None
    hits_b: float | None
    agreement: float | None = None
    loss_a: float | None = None
    loss_b: float | None = None
    divergence: float | None = None
    samples: int | None = None
    weighted: bool = False
    spreads: Array | None = None
    clusters: Clusters | None = None

    @property
    def totals(self) -> tuple[float | None, ...]:
        """The fields that simply add."""
        return self[:9]


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonFigures:
    """The data of a `hitrate.Comparison`, which documents it."""

    both: int = 0
    only_a: int = 0
    only_b: int = 0
    neither: int = 0
    ignored: int = 0
    independent: bool = True
    names: tuple[str, str] = field(default=("A", "B"), kw_only=True)
    k: int = field(default=1, kw_only=True)
    _sums: PairSums | None = field(default=None, kw_only=True)

    @property
    def sums(self) -> PairSums:
        rows = self.both + self.only_a + self.only_b + self.neither
        hits = self.both + self.only_a, self.both + self.only_b
        return self._sums or PairSums(rows, rows, *hits, samples=rows if self.independent else None)

    @property
    def count(self) -> int:
        """The number of rows that were counted."""
        return self.sums.rows

    @property
    def weighted(self) -> bool:
        """Whether any rows had weights."""
        return self.sums.weighted

    @property
    def has_labels(self) -> bool:
        """Without labels, only `agreement` and `kl` mean anything."""
        return self.sums.hits_a is not None

    @property
    def samples(self) -> int | None:
        """The number of samples with counted rows, or None if the rows are independent."""
        return None if self.independent else self.sums.samples

    @property
    def clusters(self) -> int | None:
        """The number of such clusters, or None without `cluster`."""
        spreads = self.sums.spreads
        return int(spreads[SAMPLES]) if self.sums.clusters and spreads is not None else None

    @property
    def accuracy_a(self) -> float:
        """The share of rows that model A got right."""
        return self._mean(self.sums.hits_a if self.has_labels else math.nan) or 0.0

    @property
    def accuracy_b(self) -> float:
        """The share of rows that model B got right."""
        return self._mean(self.sums.hits_b if self.has_labels else math.nan) or 0.0

    @property
    def difference(self) -> float:
        """B's accuracy less A's."""
        return self.paired.difference

    @property
    def agreement(self) -> float | None:
        """The share of rows in which both predict one class, or None if only hits are known."""
        return self._mean(self.sums.agreement)

    @property
    def loss_a(self) -> float | None:
        """Model A's mean cross-entropy in nats, or None without `scores` or without labels."""
        return self._mean(self.sums.loss_a)

    @property
    def loss_b(self) -> float | None:
        """Model B's."""
        return self._mean(self.sums.loss_b)

    @property
    def loss_difference(self) -> float | None:
        """B's loss less A's, so that a negative one favours B."""
        return None if self.loss_a is None else self._spread(LOSS_DIFFERENCE).mean

    @property
    def kl(self) -> float | None:
        """The mean of KL(A || B) in nats, or None without `scores`."""
        return self._mean(self.sums.divergence)

    @property
    def paired(self) -> Paired:
        counts = self.both, self.only_a, self.only_b, self.neither
        return Paired(*counts, self._spread(DIFFERENCE), self.independent, self.weighted)

    @property
    def p_value(self) -> float:
        """The two-sided test of whether the models are equally accurate.

        It is McNemar's exact test for plain rows of equal weight, and otherwise a paired t-test.
        """
        return self.paired.p_value

    @property
    def verdict(self) -> Literal["better", "worse", "unclear"]:
        """How B's accuracy compares with A's, at the 5% level. It raises where there is no test."""
        if math.isnan(self.p_value):
            fact = "There is no verdict: {why}"
            raise InputValueError("no_test", fact, why=why_untested(self))
        if self.p_value >= SIGNIFICANCE:
            return "unclear"
        return "better" if self.difference > 0 else "worse"

    def interval(
        self, level: float = 0.95, *, of: Literal["accuracy", "loss"] = "accuracy"
    ) -> tuple[float, float]:
        """A confidence interval for `difference`: Newcombe's, or else Student's, as for `p_value`.

        Args:
            level: The confidence level, between 0 and 1.
            of: "loss" gives Student's interval for `loss_difference`.
        """
        if of != "accuracy":
            check_has_loss(of, self.loss_a is not None, "'accuracy' or 'loss'")
            return self._spread(LOSS_DIFFERENCE).interval(level)
        return self.paired.interval(level)

    def _spread(self, quantity: int) -> Spread:
        return Spread.at(self.sums.spreads if self.has_labels else None, quantity)

    def _mean(self, total: float | None) -> float | None:
        if total is None:
            return None
        return total / self.sums.weight if self.sums.weight else math.nan


def joined_sums(one: ComparisonFigures, other: ComparisonFigures) -> PairSums:
    """Those of two comparisons' rows together. What only one of them knows is left out."""
    if not (one.count and other.count):
        return one.sums if one.count or not other._sums else other.sums
    ours, theirs = one.sums, other.sums
    differences = {
        "k": one.k != other.k,
        "names": len({one.names, other.names} - {ComparisonFigures.names}) > 1,
        "having labels": one.has_labels != other.has_labels,
        "having clusters": bool(ours.clusters) != bool(theirs.clusters),
    }
    for what in filter(differences.get, differences):
        raise InputValueError("unlike", "Comparisons that differ in {what} do not add.", what=what)
    totals: list[Any] = [
        None if a is None or b is None else a + b
        for a, b in zip(ours.totals, theirs.totals, strict=True)
    ]
    sums = PairSums(*totals)._replace(weighted=ours.weighted or theirs.weighted)
    has_loss = sums.divergence is not None
    if ours.clusters and theirs.clusters:
        clusters, quantities = Clusters(), joint_quantities(2, has_loss, paired=True)
        for each in (ours.clusters, theirs.clusters):
            clusters.add(each.cells, each.sums[: 5 if has_loss else 3])
        return sums._replace(clusters=clusters, spreads=clusters.spreads(quantities)[None])
    a, b = map(_spreads_of, (one, other))
    length = spreads_length(1 + (LOSS_DIFFERENCE if has_loss else DIFFERENCE))
    with np.errstate(invalid="ignore"):
        return sums._replace(spreads=None if a is None or b is None else a[:length] + b[:length])


def _spreads_of(counts: ComparisonFigures) -> Array | None:
    """Those of plain rows follow from the four counts."""
    if counts.sums.spreads is not None or not counts.independent:
        return counts.sums.spreads
    rows, gain = counts.count, counts.only_b - counts.only_a
    misses = [counts.neither + counts.only_b] * 3 + [counts.neither + counts.only_a] * 3
    differing = counts.only_a + counts.only_b
    return np.array([rows, rows - misses[0], rows, rows, *misses, gain, gain, differing], float)


def why_untested(comparison: ComparisonFigures) -> str:
    if not comparison.has_labels:
        return "without labels, the models have no accuracy."
    sums = comparison.sums
    return why_no_interval(sums.rows, sums.spreads, comparison.independent, bool(sums.clusters))
