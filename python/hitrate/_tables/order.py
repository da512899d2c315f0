"""The order of the classes that a metric's first named columns gave."""

from collections.abc import Sequence

from hitrate._inputs.checks import Label
from hitrate.errors import InputValueError, listed


class ColumnOrder:
    """Integer labels are positions among named columns, so all of a count has one order."""

    def __init__(self, names: Sequence[Label] = ()) -> None:
        self._first: dict[None, tuple[Label, ...]] = {}
        self.adopt(names)

    @property
    def names(self) -> tuple[Label, ...]:
        """Empty until some columns have named their classes."""
        return self._first.get(None, ())

    def adopt(self, names: Sequence[Label]) -> None:
        """Take this order, unless there is another already. Of two threads, only one can."""
        if names and self._first.setdefault(None, tuple(names)) != tuple(names):
            raise InputValueError(
                "unlike",
                "One count had columns for {ours}, and the other for {theirs}.",
                "Give both the same columns in the same order.",
                ours=listed(self.names),
                theirs=listed(names),
            )
