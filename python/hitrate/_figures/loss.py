"""The figures that need the scores' probabilities: loss, perplexity, Brier score, calibration."""

import math
from typing import NamedTuple, Self

import numpy as np

from hitrate import _core
from hitrate._figures.statistics import ratios
from hitrate._inputs.dtypes import Array


class Calibration(NamedTuple):
    """Rows by the probability of their predicted class, in equal bins (low, high].

    Attributes:
        count: The rows in each bin: integers, or their weight if the report is weighted.
        confidence: Their mean probability, or NaN in an empty bin.
        accuracy: The share of them that are hits, which should be close to `confidence`.
    """

    count: Array  # type: ignore[assignment]
    confidence: Array
    accuracy: Array


class Fit(NamedTuple):
    """How well one model's probabilities fit the labels, as weighted means.

    Attributes:
        bins: The weight, the weighted confidence and the weight of the hits in each bin.
    """

    loss: float
    brier: float
    infinite_rows: int
    bins: Array

    @classmethod
    def of(cls, tally: _core.Tally, weight: float, bins: int) -> Self:
        if not (sums := tally.loss()) or not weight:
            return cls(math.nan, math.nan, 0, np.zeros((bins, 3)))
        means = sums["loss"] / weight, sums["brier"] / weight
        return cls(*means, sums["infinite_rows"], np.array(sums["bins"]))

    @property
    def perplexity(self) -> float:
        return math.inf if self.loss > 709 else math.exp(self.loss)

    @property
    def ece(self) -> float:
        if math.isnan(self.loss):  # The rows with a NaN are in no bin.
            return math.nan
        weight, confidence, hits = self.bins.T
        return float(np.abs(confidence - hits).sum() / weight.sum())

    def calibration(self, weighted: bool) -> Calibration:
        weight, confidence, hits = self.bins.T
        count = weight.copy() if weighted else weight.astype(np.int64)
        return Calibration(count, ratios(confidence, weight), ratios(hits, weight))
