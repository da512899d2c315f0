"""Every figure of a comparison, derived from how many rows each model got right."""

import math
from dataclasses import dataclass

from hitrate._figures.statistics import NO_INTERVAL, mcnemar, newcombe


@dataclass(frozen=True, repr=False)
class ComparisonFigures:
    """The data of a `hitrate.Comparison`, which documents it."""

    both: int = 0
    only_a: int = 0
    only_b: int = 0
    neither: int = 0
    ignored: int = 0
    independent: bool = True

    @property
    def count(self) -> int:
        """The number of rows that were counted."""
        return self.both + self.only_a + self.only_b + self.neither

    @property
    def accuracy_a(self) -> float:
        """The share of rows that model A got right."""
        return self._share(self.both + self.only_a)

    @property
    def accuracy_b(self) -> float:
        """The share of rows that model B got right."""
        return self._share(self.both + self.only_b)

    @property
    def difference(self) -> float:
        """B's accuracy less A's."""
        return self._share(self.only_b - self.only_a)

    @property
    def p_value(self) -> float:
        """The exact two-sided McNemar test of whether the models are equally accurate."""
        if not (self.independent and self.count):
            return math.nan
        return mcnemar(self.only_a, self.only_b)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Newcombe's confidence interval for `difference`.

        Args:
            level: The confidence level, between 0 and 1.
        """
        interval = newcombe(self.both, self.only_a, self.only_b, self.neither, level)
        return interval if self.independent else NO_INTERVAL

    def _share(self, rows: int) -> float:
        return rows / self.count if self.count else math.nan
