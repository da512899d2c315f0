"""The counts behind a comparison: the rows that each of two models got right."""

from typing import Self

from hitrate._counting.likeness import Likeness
from hitrate._scoring.verdicts import Needs, Verdicts
from hitrate.comparison import Comparison


class PairCounts:
    """An `Accumulator` for two models."""

    needs = Needs(paired=True)

    def __init__(self) -> None:
        self._total, self._likeness = Comparison(), Likeness()

    def add(self, verdicts: Verdicts) -> None:
        assert verdicts.paired is not None
        self._likeness.add(verdicts)
        independent = not any(verdict.content.grouped for verdict in verdicts.models.values())
        self._total += Comparison(*verdicts.paired, independent)

    def merge(self, other: Self) -> None:
        self._likeness.merge(other._likeness)
        self._total += other._total

    def result(self) -> Comparison:
        self._likeness.check_spellings()
        return self._total
