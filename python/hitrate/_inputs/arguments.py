"""`Inputs`: the data of one call, or of one batch."""

from collections.abc import Mapping
from typing import NamedTuple

from hitrate._inputs.dtypes import ArrayLike


class Inputs(NamedTuple):
    """Arguments that hold the same rows.

    Attributes:
        models: Each model's predictions, under the name of the parameter that they came in.
    """

    y_true: ArrayLike
    models: Mapping[str, ArrayLike]
    sample_weight: ArrayLike = None

    def named(self) -> dict[str, ArrayLike]:
        """Every argument that was given, under its parameter's name."""
        named = {"y_true": self.y_true, **self.models}
        if self.sample_weight is not None:
            named["sample_weight"] = self.sample_weight
        return named

    def replaced(self, values: Mapping[str, ArrayLike]) -> "Inputs":
        """These inputs with other values for some of the arguments."""
        return Inputs(
            values.get("y_true", self.y_true),
            {name: values.get(name, value) for name, value in self.models.items()},
            values.get("sample_weight", self.sample_weight),
        )
