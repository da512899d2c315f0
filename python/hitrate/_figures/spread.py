"""Intervals and tests for rows that come in samples or clusters, and so are not independent."""

import math
from typing import NamedTuple, Self

from hitrate import _core
from hitrate._figures.statistics import NO_INTERVAL, wilson, z_score
from hitrate._inputs.checks import check_level
from hitrate._inputs.dtypes import Array

SAMPLES, EXACT = 0, 1
"""Where a vector from `_core.spreads` has the number of samples, and of those without a miss."""

_ROUNDING = 1e-13


class Spread(NamedTuple):
    """Sums over independent samples, each with a weight `n` and a weighted sum `h` of a quantity.

    Attributes:
        weight, squared_weight: The sums of `n` and `n * n`.
        total, cross, square: The sums of `h`, `n * h` and `h * h`.
    """

    weight: float
    squared_weight: float
    total: float
    cross: float
    square: float

    @classmethod
    def at(cls, spreads: Array | None, quantity: int) -> Self:
        """One quantity of a vector from `_core.spreads`. Without it, every figure is NaN."""
        if spreads is None:
            return cls(0, 0, 0, 0, 0)
        return cls(*spreads[2:4].tolist(), *spreads[4:].reshape(-1, 3)[quantity].tolist())

    @property
    def mean(self) -> float:
        return self.total / self.weight if self.weight else math.nan

    @property
    def size(self) -> float:
        """The number of equal samples that would give the same precision."""
        return kish_size(self.weight, self.squared_weight)

    @property
    def variance(self) -> float:
        """That of the mean, which takes more than one sample."""
        size, mean = self.size, self.mean
        if not (size > 1 + _ROUNDING and math.isfinite(self.square)):
            return math.nan
        residual = self.square - mean * (2 * self.cross - mean * self.squared_weight)
        residual = residual if residual > _ROUNDING * self.square else 0.0
        return size / (size - 1) * residual / self.weight / self.weight

    def interval(self, level: float) -> tuple[float, float]:
        """Student's interval for the mean."""
        level, variance = check_level(level), self.variance
        if math.isnan(variance):
            return NO_INTERVAL
        radius = self._t(level) * math.sqrt(variance) if variance else 0.0
        return self.mean - radius, self.mean + radius

    def loss_interval(self, level: float) -> tuple[float, float]:
        low, high = self.interval(level)
        return max(low, 0.0), high

    def share_interval(self, share: float, most_rows: float, level: float) -> tuple[float, float]:
        """Wilson's interval on the independent rows that would vary as much, up to `most_rows`."""
        z, variance = z_score(level), self.variance
        if math.isnan(variance):
            return NO_INTERVAL
        if not variance:
            return wilson(share, self.size, level)
        rows = min(most_rows, share * (1 - share) / variance * (z / self._t(level)) ** 2)
        return wilson(share, rows, level) if rows > 1e-100 else (0.0, 1.0)

    @property
    def p_value(self) -> float:
        """The two-sided t-test of whether the mean is 0, which needs samples that vary."""
        if not (variance := self.variance) > 0:
            return math.nan
        return 2 * _core.student_tail(abs(self.mean) / math.sqrt(variance), self.size - 1)

    def _t(self, level: float) -> float:
        return _core.student_quantile((1 - level) / 2, self.size - 1)


def spreads_length(quantities: int) -> int:
    """That of a vector from `_core.spreads`."""
    return 4 + 3 * quantities


def why_no_interval(rows: int, spreads: Array | None, independent: bool, clustered: bool) -> str:
    """The end of a sentence, for a result whose interval is NaN."""
    if not rows:
        return "no rows were counted."
    if spreads is None and not independent:
        return "these counts were saved without the sums for each sequence or image."
    if spreads is None or not Spread.at(spreads, 0).size:
        return "the weights are too small to square."
    if independent:
        return "one row has all the weight."
    if clustered:
        return "one cluster cannot show how much clusters vary."
    return "one sequence or image cannot show how much they vary, and its rows are not independent."


def kish_size(weight: float, squared_weight: float) -> float:
    """The number of equal weights that are as precise as these, or 0 if squaring lost them."""
    return weight * (weight / squared_weight) if squared_weight >= 2.0**-1022 else 0.0
