"""The test of whether two models are equally accurate, and the interval for their difference."""

import math
from typing import NamedTuple

from hitrate._figures.spread import Spread
from hitrate._figures.statistics import mcnemar, newcombe


class Paired(NamedTuple):
    """The rows that each model got right, and the spread of the second's gain over the samples."""

    both: int
    only_a: int
    only_b: int
    neither: int
    spread: Spread
    independent: bool
    weighted: bool

    @property
    def rows(self) -> int:
        return self.both + self.only_a + self.only_b + self.neither

    @property
    def is_exact(self) -> bool:
        """Whether the test is McNemar's on the four counts, and not Student's on the spread.

        Samples that all have one mean would claim certainty, however few they are. They are held
        to what their rows would show if those were independent.
        """
        are_equal = not self.weighted or math.isclose(self.spread.size, self.rows, rel_tol=1e-12)
        return bool(self.rows) and ((self.independent and are_equal) or self.spread.variance == 0)

    @property
    def difference(self) -> float:
        if self.weighted:
            return self.spread.mean
        return (self.only_b - self.only_a) / self.rows if self.rows else math.nan

    @property
    def p_value(self) -> float:
        if not self.is_exact:
            return self.spread.p_value
        return mcnemar(self.only_a, self.only_b) if self.difference else 1.0

    def interval(self, level: float) -> tuple[float, float]:
        low, high = self.spread.interval(level)
        if self.is_exact:
            # Weights may move the difference from that of the counts.
            shift = self.difference - (self.only_b - self.only_a) / self.rows
            low, high = (end + shift for end in newcombe(*self[:4], level))
        return max(low, -1.0), min(high, 1.0)
