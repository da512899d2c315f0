"""Every figure of a ranking, derived from how each model, and each two, did on the rows."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from hitrate._figures.loss import Fit
from hitrate._figures.paired import Paired
from hitrate._figures.report import check_has_loss
from hitrate._figures.spread import Spread
from hitrate._figures.statistics import SIGNIFICANCE, holm, wilson
from hitrate._inputs.dtypes import Array
from hitrate.errors import InputValueError, listed

Name: TypeAlias = Any
"""A text, or a whole number such as an epoch."""


@dataclass(frozen=True, eq=False, repr=False)
class RankingFigures:
    """The data of a `hitrate.Ranking`, which documents the public part.

    Attributes:
        given: The models' names in the order that they came, which the next three follow.
        shares: Each model's accuracy.
        fits: Each model's loss and calibration, with `scores`.
        hit_by_both: At [a, b], for a <= b, the number of rows that both models hit.
        spreads: Of the `joint_quantities`, unless the rows are plain and counts say all.
        effective_size: The number of unweighted rows that would give the same precision.
    """

    given: list[Name]
    shares: list[float]
    fits: list[Fit] | None
    hit_by_both: Array
    spreads: Array | None
    effective_size: float
    k: int
    count: int
    ignored: int
    weighted: bool
    independent: bool
    samples: int | None
    clusters: int | None

    @cached_property
    def accuracy(self) -> dict[Name, float]:
        """Each model's accuracy under its name, best first."""
        order = sorted(range(len(self.given)), key=self.shares.__getitem__, reverse=True)
        return {self.given[at]: self.shares[at] for at in order}

    @property
    def names(self) -> list[Name]:
        """The models' names, best first. Equal ones stay in the order that they were given."""
        return list(self.accuracy)

    @property
    def loss(self) -> dict[Name, float] | None:
        """Each model's mean cross-entropy. It and the next three are None without `scores`."""
        return self._of_fits("loss")

    @property
    def perplexity(self) -> dict[Name, float] | None:
        """The exponential of each model's loss."""
        return self._of_fits("perplexity")

    @property
    def brier(self) -> dict[Name, float] | None:
        """Each model's Brier score."""
        return self._of_fits("brier")

    @property
    def ece(self) -> dict[Name, float] | None:
        """Each model's expected calibration error."""
        return self._of_fits("ece")

    @cached_property
    def tied_with_best(self) -> list[Name]:
        """The best model, and those that no test at the 5% level shows to be worse."""
        best = self.names[0]
        return [name for name in self.names if not self.p_value(best, name) < SIGNIFICANCE]

    def interval(
        self, name: Name, level: float = 0.95, *, of: Literal["accuracy", "loss"] = "accuracy"
    ) -> tuple[float, float]:
        """A confidence interval for one model, as its own report would give it.

        Args:
            name: The model's name.
            level: The confidence level, between 0 and 1.
            of: "accuracy" or "loss".
        """
        at = self._position(name)
        if of != "accuracy":
            check_has_loss(of, self.fits is not None, "'accuracy' or 'loss'")
            return Spread.at(self.spreads, at - len(self.given)).loss_interval(level)
        if self.independent:
            return wilson(self.shares[at], self.effective_size, level)
        spread = Spread.at(self.spreads, at)
        return spread.share_interval(self.shares[at], self.effective_size, level)

    def p_value(self, a: Name, b: Name) -> float:
        """The paired test of whether two models are equally accurate, as `compare` makes it.

        Holm's correction over all pairs keeps the chance of any false finding at the test's level.

        Args:
            a: One model's name.
            b: The other's.
        """
        first, second = sorted(map(self._position, (a, b)))
        return self._p_values.get((first, second), 1.0)

    @cached_property
    def _p_values(self) -> dict[tuple[int, int], float]:
        models, hits = len(self.given), self.hit_by_both.tolist()
        pairs, each = list(itertools.combinations(range(models), 2)), []
        for at, (a, b) in enumerate(pairs):
            table = [hits[a][b], hits[a][a] - hits[a][b], hits[b][b] - hits[a][b]]
            rest = self.count - sum(table), Spread.at(self.spreads, models + at)
            each.append(Paired._make([*table, *rest, self.independent, self.weighted]).p_value)
        return dict(zip(pairs, holm(np.array(each)).tolist(), strict=True))

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return dict(zip(self.given, itertools.count()))

    def _position(self, name: Name) -> int:
        if name not in self._positions:
            fact = "There is no model named {name!r}. The models are {names}."
            raise InputValueError("option", fact, name=name, names=listed(self.given))
        return self._positions[name]

    def _of_fits(self, figure: str) -> dict[Name, float] | None:
        if self.fits is None:
            return None
        fits = (self.fits[self._position(name)] for name in self.accuracy)
        return {name: getattr(fit, figure) for name, fit in zip(self.accuracy, fits, strict=True)}
