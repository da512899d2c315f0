"""`Inputs`: the data of one call, or of one batch."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from hitrate._inputs.dtypes import ArrayLike, Shape
from hitrate._inputs.lazy import shape_of
from hitrate.errors import InputTypeError

TAGS = ("by", "cluster", "id")
"""The arguments that have one value for each sample, which is an entry of the rows' first axis."""
NOT_MODELS = ("y_true", "sample_weight", *TAGS)


class Place(NamedTuple):
    """Where a batch lies among the rows of its call.

    Attributes:
        index: A slice for each axis of the rows or, if samples differ in size, their positions.
        rows: The shape of all the rows, or None if samples differ in size.
    """

    index: Any
    rows: Shape | None

    @property
    def cuts_samples(self) -> bool:
        """Whether its samples have further rows in other batches."""
        return self.rows is not None and shape_of(self.index)[1:] != self.rows[1:]


class Inputs(NamedTuple):
    """Arguments that hold the same rows.

    Attributes:
        y_true: None where models are only compared with each other.
        models: Each model's predictions, under the name of the parameter that they came in.
        tags: Those of `TAGS` that were given.
        place: None if these are all the rows of the call.
    """

    y_true: ArrayLike
    models: Mapping[str, ArrayLike]
    sample_weight: ArrayLike = None
    tags: Mapping[str, ArrayLike] = MappingProxyType({})
    place: Place | None = None

    def named(self) -> dict[str, ArrayLike]:
        """Every argument that was given, under its parameter's name."""
        named = {} if self.y_true is None else {"y_true": self.y_true}
        named |= self.models
        if self.sample_weight is not None:
            named["sample_weight"] = self.sample_weight
        return {**named, **self.tags}

    def replaced(self, values: Mapping[str, ArrayLike], place: Place | None = None) -> "Inputs":
        """These inputs with other values for some of the arguments."""
        return Inputs(
            values.get("y_true", self.y_true),
            {name: values.get(name, value) for name, value in self.models.items()},
            values.get("sample_weight", self.sample_weight),
            {name: values.get(name, value) for name, value in self.tags.items()},
            place,
        )


def labelled(
    y_true: ArrayLike,
    models: Mapping[str, ArrayLike],
    sample_weight: ArrayLike,
    tags: Mapping[str, ArrayLike] = MappingProxyType({}),
) -> Inputs:
    """The inputs of a call that cannot do without labels."""
    if y_true is None:
        fix = "Pass the labels. Only compare can do without them."
        raise InputTypeError("dtype", "{argument} is None.", fix, argument="y_true")
    return Inputs(y_true, models, sample_weight, tags)


def tags_of_all(by: ArrayLike = None, cluster: ArrayLike = None) -> dict[str, ArrayLike]:
    """For a call that has all the rows, where one text for all is likely a column's name."""
    tags = tags_of(by, cluster)
    for name in (name for name, tag in tags.items() if isinstance(tag, str)):
        fact = "{argument} is the one text {text!r}, and it needs a value for each sample."
        fix = "If that names a column, pass the column itself, as in frame[{text!r}]."
        raise InputTypeError("dtype", fact, fix, argument=name, text=tags[name])
    return tags


def tags_of(by: ArrayLike = None, cluster: ArrayLike = None) -> dict[str, ArrayLike]:
    tags = {} if by is None else {"by": by}
    return tags if cluster is None else {**tags, "cluster": cluster}
