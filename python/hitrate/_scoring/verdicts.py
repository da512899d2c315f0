"""What a scan finds in a batch, for accumulators to add up."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from hitrate import _core
from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate.errors import InputValueError, listed

Form: TypeAlias = Literal["scores", "binary", "classes", "text", "signs", "ones"]
"""What the predictions were. "signs" are the classes -1 and 1, and "ones" may be those or ids."""

_FORMS: dict[Form | None, str] = {
    "binary": "one score per row",
    "classes": "predicted classes",
    "text": "predicted text",
    "signs": "the classes -1 and 1",
    "ones": "predicted classes",
}


class Needs(NamedTuple):
    """What a scan must find. Whatever is not asked for costs nothing."""

    totals: bool = False
    """The numbers of rows and hits in the tally."""
    classes: bool = False
    """Each class's hits and misses in the tally, and their pairs under `confusion`."""
    hits: bool = False
    outcomes: bool = False
    paired: bool = False

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(*map(max, self, other))


class Content(NamedTuple):
    """What a model's predictions were. It must stay the same from batch to batch.

    Attributes:
        form: None while there have been no rows to tell it from.
        columns: The number of classes, where the scores' shape gives it.
        found: The classes that the names of the columns gave.
        grouped: Whether rows had several axes, and so are not independent.
    """

    form: Form | None = None
    columns: int | None = None
    found: Classes | None = None
    grouped: bool = False

    def joined(self, other: "Content") -> "Content":
        if other == self:
            return self
        grouped = self.grouped or other.grouped
        for vague, definite in ((other, self), (self, other)):
            if vague._may_be(definite):
                return definite._replace(grouped=grouped)
        fix = "Batches and merged states must be alike."
        if self.found and other.found:
            fix += " If the columns differ only in their order, pass {classes}."
        if "signs" in (self.form, other.form):
            fix += (
                " If -1 is padding, pass {ignore_class:-1}; if not, list every class in {classes}."
            )
        raise InputValueError(
            "unlike",
            "{y_pred} held {before} before, and holds {now} now.",
            fix,
            argument="y_pred",
            before=self._description(),
            now=other._description(),
        )

    def _may_be(self, other: "Content") -> bool:
        if self.form is None or (self.form == "ones" and other.form in ("classes", "signs")):
            return True
        if (self.form, self.columns) != (other.form, other.columns):
            return False
        if self.found and other.found:
            return self.found.names == other.found.names
        # Columns without names can be those of named classes, but not of other numbers.
        return not self.found and not (other.found and other.found.has_own_ids)

    def _description(self) -> str:
        names = f" for {listed(self.found.names)}" if self.found else ""
        return _FORMS.get(self.form, f"{self.columns} score columns{names}")


class Verdict(NamedTuple):
    """One model's results on one batch. Those that were not needed are empty, or None.

    Attributes:
        words: The class of each position in the results, where the batch's own text gave them.
        hits: 1, 0 or NaN for each row.
        outcomes: Each row's [label, prediction] as class positions.
        y_true, y_pred: The batch, as arrays, tensors or numbered text.
    """

    tally: _core.Tally
    hits: Array | None
    outcomes: Array | None
    content: Content
    words: list[str] | None
    y_true: ArrayLike
    y_pred: ArrayLike


class Paired(NamedTuple):
    """The number of rows that each of two models got right."""

    both: int
    only_a: int
    only_b: int
    neither: int
    ignored: int


class Verdicts(NamedTuple):
    """Each model's verdict under its name in `Inputs.models`, and how two models compare."""

    models: Mapping[str, Verdict]
    paired: Paired | None = None
