"""Samples of unequal size: lists of sequences or masks, and folders of images."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitrate._inputs.arguments import Inputs
from hitrate._inputs.dtypes import Array, ArrayLike, Shape
from hitrate._inputs.lazy import Block, Source
from hitrate.errors import InputValueError


class SampleFiles(Source):
    """One mask in each file, of any size. It is read a file at a time.

    Attributes:
        stems: The files' names without their suffix, in the order of the samples.
    """

    stems: Sequence[str]

    @abstractmethod
    def sample(self, at: int) -> Array:
        """Several threads may call this at once."""

    @property
    def shape(self) -> Shape:
        return (len(self.stems),)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(object)

    def read(self, block: Block) -> Array:
        fact = "{source} holds masks that may differ in size, so it is not one array."
        fix = "Pass it to hitrate.evaluate, compare or rank."
        raise InputValueError("ragged", fact, fix, source=self.name)

    def locate(self, row: Shape) -> tuple[str, Shape]:
        return str(self.paths[row[0]]), row[1:]

    def __len__(self) -> int:
        return len(self.stems)


def is_ragged(inputs: Inputs) -> bool:
    """Whether the labels' samples differ in size, or any argument is files of masks."""
    arguments = inputs.y_true, *inputs.models.values()
    first = arguments[inputs.y_true is None]
    if type(first) in (list, tuple) or (
        type(first) is np.ndarray and first.dtype.hasobject and first.ndim == 1
    ):
        shape = outline(first[0]) if len(first) else ()
        if shape and any(outline(sample) != shape for sample in first):
            return all(map(outline, first))
    return any(type(each) is not np.ndarray and isinstance(each, SampleFiles) for each in arguments)


def outline(sample: ArrayLike) -> Shape:
    """Its shape or, for nested lists, the one that their first entries suggest."""
    if type(sample) in (list, tuple):
        return (len(sample), *outline(sample[0])) if sample else (0,)
    return tuple(getattr(sample, "shape", ()))
