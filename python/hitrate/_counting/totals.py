"""The counts behind one accuracy: rows and hits, and nothing for each class."""

import math
from collections.abc import Sequence
from typing import Self

from hitrate import _core
from hitrate._counting.likeness import Likeness
from hitrate._counting.state import add_tally
from hitrate._scoring.rule import native_k
from hitrate._scoring.verdicts import Needs, Verdicts


class Totals:
    """An `Accumulator` for one model, at one k."""

    needs = Needs()

    def __init__(self, k: Sequence[int]) -> None:
        self._likeness = Likeness()
        self.tally = _core.Tally(native_k(k))

    def add(self, verdicts: Verdicts) -> None:
        self._likeness.add(verdicts)
        add_tally(self.tally, verdicts.models["y_pred"].found.tally)

    def merge(self, other: Self) -> None:
        self._likeness.merge(other._likeness)
        add_tally(self.tally, other.tally)

    def share(self) -> float:
        self._likeness.check_spellings()
        totals = self.tally.totals()
        (_, hits), (_, rows) = totals["top_k"][0], totals["counted"]
        return float(hits / rows) if rows else math.nan
