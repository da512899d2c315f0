"""The Rust core. Arrays are NumPy's, of any strides and byte order."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "FAULTS",
    "IGNORED",
    "IGNORED_PREDICTION",
    "MAX_CLASSES",
    "MAX_CLASS_ID",
    "MAX_CONFUSION_CLASSES",
    "MAX_FLOAT_ID",
    "MAX_WEIGHT",
    "NO_CLASS",
    "Refusal",
    "Rule",
    "Tally",
    "__version__",
    "digest",
    "factorize",
    "get_num_threads",
    "id_keys",
    "limit_this_thread",
    "match_keys",
    "pair_hits",
    "set_num_threads",
    "simd",
]

_Table: TypeAlias = NDArray[Any] | tuple[NDArray[Any], ...]
"""An array, or the columns of a table: 1-D arrays of one dtype and length, one for each class."""

__version__: str
IGNORED: int
"""Stands for the label of an ignored row."""
NO_CLASS: int
"""Stands for the prediction of a row that has none."""
IGNORED_PREDICTION: int
"""Stands for a predicted id that is ignored, and is not one of the classes."""
MAX_CLASSES: int
MAX_CLASS_ID: int
MAX_CONFUSION_CLASSES: int
MAX_FLOAT_ID: int
"""A float is an id only if it is below this in size."""
MAX_WEIGHT: float
FAULTS: dict[str, str]
"""For each kind of bad value, a noun phrase for what the argument has."""

class Refusal(ValueError):
    """Bad input. `args` is the kind, and a dict of these details:

    | Kind | Details |
    |---|---|
    | each key of `FAULTS` | argument, row, value, fault; for out_of_range also classes |
    | dtype | argument, dtype |
    | axis | axis |
    | shapes | none |
    | weight_shape | rows |
    | too_few_classes | columns |
    | too_many_classes | columns, limit |
    | too_many_for_confusion | classes, limit |
    | class_count | columns, classes |
    | too_many_words | limit |
    | tally, options | cause, as a clause |
    | setting | cause, as a sentence |

    From `Rule.pair`, the details of a fault in either model's arguments have `model`, 0 or 1.
    """

@final
class Rule:
    def __new__(
        cls,
        labels: Literal["ids", "one_hot"],
        predictions: Literal[
            "scores", "classes", "ranked", "ids", "sorted_ids", "binary", "verdicts"
        ],
        axis: int,
        k: Sequence[int],
        ties: Literal["first", "optimistic"],
        threshold: float | None,
        ignore: Sequence[int],
        class_ids: Sequence[int] | None,
        class_count: int | None,
        detail: Literal["totals", "classes", "confusion"],
    ) -> Self: ...
    def rows(
        self, y_true: Sequence[int], y_pred: Sequence[int], sample_weight: Sequence[int] | None
    ) -> list[int]:
        """The shape of the rows, given the arguments' shapes."""
    def tally(
        self, y_true: _Table, y_pred: _Table, sample_weight: NDArray[Any] | None
    ) -> Tally: ...
    def hits(
        self, y_true: _Table, y_pred: _Table, sample_weight: NDArray[Any] | None
    ) -> NDArray[np.float32]:
        """1 or 0 for each row at the first k, and NaN for an ignored row."""
    def verdicts(
        self,
        y_true: _Table,
        y_pred: _Table,
        sample_weight: NDArray[Any] | None,
        hits: bool,
        outcomes: bool,
    ) -> tuple[Tally, NDArray[np.float32] | None, NDArray[np.int32] | None]:
        """The tally, and the per-row results that are asked for, from one scan.

        Outcomes are each row's label and prediction as class positions, along a last axis of
        length 2. An ignored row is `[IGNORED, NO_CLASS]`.
        """
    def pair(
        self, other: Rule, y_true: _Table, pred_a: _Table, pred_b: _Table
    ) -> tuple[int, int, int, int, int]:
        """Rows that both models hit, only A, only B, neither, and those ignored. `other` is B's."""

@final
class Tally:
    def __new__(cls, k: Sequence[int]) -> Self: ...
    @staticmethod
    def from_state(state: dict[str, Any], k: Sequence[int]) -> Tally: ...
    def state(self) -> dict[str, Any]: ...
    def totals(self) -> dict[str, Any]:
        """`counted`, `correct` and each of `top_k` as (rows, weight), and the other totals."""
    def pairs(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """The weight of each (label, prediction) that occurred, sorted. Either may be NO_CLASS."""
    def per_class(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """The weight of each class's labels, predictions and hits, up to the last that occurred."""
    def confusion(self, classes: int) -> NDArray[np.int64] | NDArray[np.float64]:
        """Labels down and predictions across, as floats if weighted. Other classes are left out."""
    def copy(self) -> Tally: ...
    def add(self, other: Tally, renumber: Sequence[int] | None = None) -> None:
        """Add all of `other` or nothing. Its class `i` becomes `renumber[i]`."""

def factorize(values: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Number the distinct values of a contiguous 1-D array, and say where each first occurs."""

def id_keys(offsets: NDArray[np.int32 | np.int64], data: NDArray[np.uint8]) -> NDArray[np.int64]:
    """A key for each of Arrow's strings, less spaces and quotes: its integer, or else a hash."""

def digest(keys: NDArray[np.int64]) -> int:
    """The same for the same keys in any order. Digests of pieces add, modulo 2**64."""

def match_keys(ours: NDArray[np.int64], theirs: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """The position in `theirs` of each of `ours`, or None unless they match one to one."""

def pair_hits(
    hits_a: NDArray[np.float32], hits_b: NDArray[np.float32]
) -> tuple[int, int, int, int]:
    """Rows that both models hit, only A, only B, and neither."""

def get_num_threads() -> int: ...
def set_num_threads(n: int) -> None: ...
def limit_this_thread(n: int | None) -> int | None:
    """Cap the threads of calls made from this thread, and return the previous cap."""

def simd() -> str: ...
