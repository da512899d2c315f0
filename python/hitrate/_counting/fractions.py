"""Whether any block has a fraction, which shows that the whole input is no pair of masks."""

from typing import Self

from hitrate._scoring.layout import is_whole
from hitrate._scoring.verdicts import Needs, Verdicts


class Fractions:
    """An `Accumulator` of the models in whose scores or labels a fraction has been seen."""

    needs = Needs()

    def __init__(self) -> None:
        self.models: set[str] = set()

    def add(self, verdicts: Verdicts) -> None:
        for name, verdict in verdicts.models.items():
            if not (name in self.models or (is_whole(verdict.y_pred) and is_whole(verdict.y_true))):
                self.models.add(name)

    def merge(self, other: Self) -> None:
        self.models |= other.models
