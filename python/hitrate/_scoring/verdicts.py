"""What a scan finds in a batch, for accumulators to add up."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

from hitrate import _core
from hitrate._inputs.arguments import Place
from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array, ArrayLike
from hitrate._inputs.keys import Key, Keys
from hitrate._inputs.terms import Quantities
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
    """What a scan must find, beyond the numbers of rows and hits."""

    classes: bool = False
    """Each class's hits and misses in the tally, and their pairs under `confusion`."""
    hits: bool = False
    outcomes: bool = False
    fits: bool = False
    """Each row's loss and confidence."""
    samples: bool = False
    """The samples' sums or spreads, where rows have several axes or lie in clusters."""
    joint: bool = False
    """How the models' hits go together."""
    paired: bool = False
    """Also how far two models' predictions and probabilities differ."""

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(*map(max, self, other))


class Content(NamedTuple):
    """What a model's predictions were. It must stay the same from batch to batch.

    Attributes:
        form: None while there have been no rows to tell it from.
        columns: The number of classes, where the scores' shape gives it.
        found: The classes that the names of the columns gave.
        grouped: Whether rows had several axes, and so are not independent.
        images: Whether rows look like the pixels of masks.
        tags: Which of `by` and `cluster` came with them. None while there have been no rows.
    """

    form: Form | None = None
    columns: int | None = None
    found: Classes | None = None
    grouped: bool = False
    images: bool = False
    tags: tuple[str, ...] | None = None

    def joined(self, other: "Content") -> "Content":
        if other == self:
            return self
        tags = other.tags if self.tags is None else self.tags
        if other.tags not in (None, tags):
            fact = "{argument} was given for some batches, and not for others."
            odd = min({*(tags or ())} ^ {*(other.tags or ())})
            raise InputValueError("unlike", fact, "Pass it with every batch.", argument=odd)
        grouped, images = self.grouped or other.grouped, self.images or other.images
        for vague, definite in ((other, self), (self, other)):
            if vague._may_be(definite):
                return definite._replace(grouped=grouped, images=images, tags=tags)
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


class PerSample(NamedTuple):
    """What a scan is to find for the samples: all their sums, or only some spreads, or neither."""

    sums: bool = False
    spreads: Quantities | None = None


class Found(NamedTuple):
    """What the core found for one model. Whatever was not needed is empty, or None.

    Attributes:
        hits: 1, 0 or NaN for each row.
        outcomes: Each row's [label, prediction] as class positions.
        losses, confidences: For each row, and NaN for an ignored one.
        groups: The tally of each value of `by` that occurred.
    """

    tally: _core.Tally
    hits: Array | None = None
    outcomes: Array | None = None
    losses: Array | None = None
    confidences: Array | None = None
    groups: Sequence[tuple[Key, _core.Tally]] = ()


class Verdict(NamedTuple):
    """One model's results on one batch.

    Attributes:
        words: The class of each position in the results, where the batch's own text gave them.
        y_true, y_pred: The batch, as arrays, tensors or numbered text.
    """

    found: Found
    content: Content
    words: list[str] | None
    y_true: ArrayLike
    y_pred: ArrayLike


class Joint(NamedTuple):
    """How several models did on the same rows.

    Attributes:
        hit_by_both: At [a, b], for a <= b, the number of rows that both models hit.
        totals: The sum of the squared weights, if there are any, and then a pair's weighted sums
            of equal predictions and of KL.
    """

    hit_by_both: Array
    totals: Sequence[float]


class Verdicts(NamedTuple):
    """Each model's verdict under its name in `Inputs.models`, and what they have in common.

    Attributes:
        samples: Their spreads, as a vector. Where groups, clusters or later blocks need more, their
            sums, with a line for each term. None where the counts of plain rows say all.
        keys: The batch's tags.
    """

    models: Mapping[str, Verdict]
    joint: Joint | None = None
    samples: Array | None = None
    keys: Mapping[str, Keys] = MappingProxyType({})
    place: Place | None = None
