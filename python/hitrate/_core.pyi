"""The Rust core. Arrays are NumPy's, of any strides and byte order."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "FAULTS",
    "IGNORED",
    "IGNORED_PREDICTION",
    "MAX_BINS",
    "MAX_CLASSES",
    "MAX_CLASS_ID",
    "MAX_CONFUSION_CLASSES",
    "MAX_FLOAT_ID",
    "MAX_GROUPS",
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
    "run_jointly",
    "set_num_threads",
    "simd",
    "sorted_words",
    "spreads",
    "student_quantile",
    "student_tail",
    "sum_by_cluster",
]

_Table: TypeAlias = NDArray[Any] | tuple[NDArray[Any], ...]
"""An array, or the columns of a table: 1-D arrays of one dtype and length, one for each class."""
_Floats: TypeAlias = NDArray[np.float64]
_Quantities: TypeAlias = Sequence[tuple[int, int | None]]
"""Each is the position of a term in the samples' sums, and that of any to take from it."""

__version__: str
IGNORED: int
"""Stands for the label of an ignored row."""
NO_CLASS: int
"""Stands for the prediction of a row that has none."""
IGNORED_PREDICTION: int
"""Stands for a predicted id that is ignored, and is not one of the classes."""
MAX_BINS: int
MAX_CLASSES: int
MAX_CLASS_ID: int
MAX_CONFUSION_CLASSES: int
MAX_FLOAT_ID: int
"""A float is an id only if it is below this in size."""
MAX_GROUPS: int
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

    From `run_jointly`, the details of a fault in one model's arguments have `model`, its position.
    """

@final
class Rule:
    def __new__(
        cls,
        labels: Literal["ids", "one_hot"],
        predictions: Literal[
            "scores", "classes", "ranked", "ids", "sorted_ids", "binary", "verdicts", "hits"
        ],
        axis: int,
        k: Sequence[int],
        ties: Literal["first", "optimistic"],
        threshold: float | None,
        ignore: Sequence[int],
        class_ids: Sequence[int] | None,
        class_count: int | None,
        detail: Literal["totals", "classes", "confusion"],
        loss: tuple[Literal["logits", "probabilities"], int, float | None] | None,
    ) -> Self: ...
    def rows(
        self, y_true: Sequence[int], y_pred: Sequence[int], sample_weight: Sequence[int] | None
    ) -> list[int]:
        """The shape of the rows, given the arguments' shapes."""
    def tally(
        self, y_true: _Table, y_pred: _Table, sample_weight: NDArray[Any] | None
    ) -> Tally: ...
    def add_if_plain(self, total: Tally, y_true: object, y_pred: object) -> bool:
        """Count two ndarrays into `total`. For anything else, or bad input, only return False."""
    def hits(
        self, y_true: _Table, y_pred: _Table, sample_weight: NDArray[Any] | None
    ) -> NDArray[np.float32]:
        """1 or 0 for each row at the first k, and NaN for an ignored row."""
    def run(
        self,
        y_true: _Table,
        y_pred: _Table,
        sample_weight: NDArray[Any] | None,
        groups: NDArray[Any] | None = None,
        hits: bool = False,
        outcomes: bool = False,
        fits: bool = False,
        sums: bool = False,
        spreads: _Quantities | None = None,
    ) -> tuple[Tally, list[NDArray[Any] | None], _Floats | None, list[tuple[int, Tally]]]:
        """From one scan: the tally, results for each row, those for samples, the groups' tallies.

        Each row's results are its hit, its outcome and, with `fits`, its loss and its confidence.
        An outcome is a label and a prediction as class positions, along a last axis of length 2,
        and an ignored row's is `[IGNORED, NO_CLASS]`. The samples' `sums` have a line for each
        term, as in the crate's `Found`. With `spreads`, only the vector of those comes back.
        `groups` has each sample's number, below `MAX_GROUPS`.
        """

@final
class Tally:
    def __new__(cls, k: Sequence[int]) -> Self: ...
    @staticmethod
    def from_state(
        state: dict[str, Any], k: Sequence[int], loss: dict[str, Any] | None = None
    ) -> Tally: ...
    def k(self) -> list[int]: ...
    def state(self) -> dict[str, Any]: ...
    def totals(self) -> dict[str, Any]:
        """`counted`, `correct` and each of `top_k` as (rows, weight), and the other totals."""
    def loss(self) -> dict[str, Any] | None:
        """The fields of the crate's `LossSums`, with each bin as [weight, confidence, correct]."""
    def pairs(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """The weight of each (label, prediction) that occurred, sorted. Either may be NO_CLASS."""
    def per_class(
        self, classes: int | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """The weight of each class's labels, predictions and hits; by default, up to the last."""
    def confusion(self, classes: int) -> NDArray[np.int64] | NDArray[np.float64]:
        """Labels down and predictions across, as floats if weighted. Other classes are left out."""
    def copy(self) -> Tally: ...
    def add(self, other: Tally, renumber: Sequence[int] | None = None) -> None:
        """Add all of `other` or nothing. Its class `i` becomes `renumber[i]`."""

def factorize(values: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Number the distinct values of a contiguous 1-D array, and say where each first occurs."""

def sorted_words(words: list[str]) -> tuple[list[str], NDArray[np.uint32]]:
    """What `sorted` gives, and the position in `words` of each."""

def id_keys(offsets: NDArray[np.int32 | np.int64], data: NDArray[np.uint8]) -> NDArray[np.int64]:
    """A key for each of Arrow's strings, less spaces and quotes: its integer, or else a hash."""

def digest(keys: NDArray[np.int64]) -> int:
    """The same for the same keys in any order. Digests of pieces add, modulo 2**64."""

def match_keys(ours: NDArray[np.int64], theirs: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """The position in `theirs` of each of `ours`, or None unless they match one to one."""

def run_jointly(
    models: Sequence[tuple[Rule, _Table, _Table, NDArray[Any] | None]],
    pair: bool,
    sums: bool,
    spreads: _Quantities | None,
) -> tuple[list[Tally], list[int], _Floats | None, list[float]]:
    """The fields of the crate's `Joint`, with its three sums in a list.

    A model is a rule, with its labels, predictions and weights.
    """

def spreads(
    sums: _Floats, quantities: _Quantities, groups: NDArray[np.int32] | None = None, count: int = 1
) -> _Floats:
    """A line for each of `count` groups, with the numbers of the crate's `Spreads` in order."""

def sum_by_cluster(sums: _Floats, clusters: NDArray[np.int32], count: int) -> _Floats:
    """The sums of `count` clusters, given the cluster of each sample."""

def student_tail(t: float, freedom: float) -> float:
    """The chance that Student's distribution gives a value above `t`."""

def student_quantile(tail: float, freedom: float) -> float:
    """The `t` that has this tail, which is below one half."""

def get_num_threads() -> int: ...
def set_num_threads(n: int) -> None: ...
def limit_this_thread(n: int | None) -> int | None:
    """Cap the threads of calls made from this thread, and return the previous cap."""

def simd() -> str: ...
