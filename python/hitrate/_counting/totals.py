"""The counts behind a metric, for the arguments that it cannot hand straight to the core."""

from collections.abc import Sequence
from typing import Any, Self

from hitrate import _core
from hitrate._counting.state import add_tally, load_tally
from hitrate._scoring.rule import native_k
from hitrate._scoring.verdicts import Needs, Verdicts


class Totals:
    """An `Accumulator` of rows and hits."""

    needs = Needs(totals=True)

    def __init__(self, k: Sequence[int], state: dict[str, Any] | None = None) -> None:
        self._k = k
        self.tally = _core.Tally(native_k(k)) if state is None else load_tally(state, k)

    def add(self, verdicts: Verdicts) -> None:
        for verdict in verdicts.models.values():
            add_tally(self.tally, verdict.tally)

    def merge(self, other: Self) -> None:
        add_tally(self.tally, other.tally)

    def __reduce__(self) -> tuple[Any, ...]:
        return Totals, (self._k, self.tally.state())
