"""Samples of unequal size: lists of sequences or masks, and folders of images."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitrate._inputs.arguments import Inputs
from hitrate._inputs.dtypes import Array, ArrayLike, Shape
from hitrate._inputs.frameworks import is_instance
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


def differ_in_size(inputs: Inputs) -> bool:
    """Whether the labels, or without any the first model, list samples of several shapes."""
    samples = next(iter(inputs.models.values())) if inputs.y_true is None else inputs.y_true
    if type(samples) is np.ndarray:
        if not (samples.dtype.hasobject and samples.ndim == 1):
            return False
    elif type(samples) not in (list, tuple):
        return False
    first = outline(samples[0]) if len(samples) else ()
    return bool(first) and any(outline(x) != first for x in samples) and all(map(outline, samples))


def has_sample_files(inputs: Inputs) -> bool:
    return any(isinstance(each, SampleFiles) for each in inputs.named().values())


def check_listed_indexes(inputs: Inputs) -> None:
    """Lists of pandas Series lose their indexes, which must therefore agree."""
    lists = {
        name: each
        for name, each in inputs.named().items()
        if type(each) in (list, tuple) and each and is_instance(each[0], "pandas", "Series")
    }
    for (one, ours), (other, theirs) in itertools.combinations(lists.items(), 2):
        for at, (a, b) in enumerate(zip(ours, theirs, strict=False)):
            if len(a) == len(b) and not a.index.equals(b.index) and a.index.isin(b.index).all():
                raise InputValueError(
                    "row_order",
                    f"In sample {{sample}}, {{{one}}} and {{{other}}} are in different orders.",
                    "Put one in the order of the other's index, as with reindex.",
                    sample=at,
                )


def outline(sample: ArrayLike) -> Shape:
    """Its shape or, for nested lists, the one that their first entries suggest."""
    if type(sample) in (list, tuple):
        return (len(sample), *outline(sample[0])) if sample else (0,)
    return tuple(getattr(sample, "shape", ()))
