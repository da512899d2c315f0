"""What the array formats share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hitrate._inputs.dtypes import Array, Shape
from hitrate._inputs.lazy import Block, Source
from hitrate._inputs.spill import map_array
from hitrate.errors import InputValueError, listed


class Header(NamedTuple):
    offset: int
    shape: Shape
    dtype: np.dtype[Any]
    fortran: bool = False


class Saved(Source):
    """An array whose bytes lie in a file, and are mapped a block at a time."""

    mapped = True

    def __init__(self, path: Path, name: str | None, header: Header) -> None:
        self.name = f"{path}:{name}" if name else str(path)
        self._path = path.absolute()
        self._header = header

    @property
    def shape(self) -> Shape:
        return self._header.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._header.dtype

    def read(self, block: Block) -> Array:
        # A map holds a descriptor, so one kept for each of many shards would use them all up.
        with self._path.open("rb") as file:
            try:
                return np.asarray(map_array(file, *self._header)[block])
            except ValueError:
                raise damaged(self.name, "it has shrunk since it was opened") from None

    def release(self) -> None:
        """Let go of what is kept between reads."""


def choose_array(path: Path, name: str | None, names: Sequence[str]) -> str:
    """The array that `name`, or no name, means in an archive."""
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        fault = "holds {count} arrays" if name is None else "has no array {name!r}"
        fact, fix = "{path} " + fault + ".", "Name one of {names} as {path}:NAME."
        details = {"path": str(path), "count": len(names), "name": name, "names": listed(names)}
        raise InputValueError("file", fact, fix, argument=None, row=None, **details)
    return name


def damaged(name: object, cause: object) -> InputValueError:
    fact = "{name} is damaged or cut short: {cause}."
    return InputValueError(
        "damaged", fact, name=str(name), cause=str(cause)[:200].removesuffix(".")
    )
