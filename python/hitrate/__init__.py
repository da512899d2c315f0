"""Exact classification accuracy at the speed of memory."""

import importlib
from typing import TYPE_CHECKING, Any

from hitrate._core import __version__
from hitrate.config import get_num_threads, set_num_threads, show_config
from hitrate.errors import InputError
from hitrate.functions import (
    binary_accuracy,
    categorical_accuracy,
    sparse_categorical_accuracy,
    sparse_top_k_categorical_accuracy,
    top_k_categorical_accuracy,
)
from hitrate.metrics import (
    Accuracy,
    BinaryAccuracy,
    CategoricalAccuracy,
    Metric,
    SparseCategoricalAccuracy,
    SparseTopKCategoricalAccuracy,
    TopKCategoricalAccuracy,
)

if TYPE_CHECKING:
    from hitrate.comparison import Comparison
    from hitrate.contests import compare, compare_hits, rank, rank_hits
    from hitrate.evaluation import accuracy, evaluate, per_row
    from hitrate.evaluator import Evaluator
    from hitrate.ranking import Ranking
    from hitrate.report import Report
    from hitrate.rows import Rows
    from hitrate.sources import open as open  # Not in __all__, where it would hide the built-in.

__all__ = [
    "Accuracy",
    "BinaryAccuracy",
    "CategoricalAccuracy",
    "Comparison",
    "Evaluator",
    "InputError",
    "Metric",
    "Ranking",
    "Report",
    "Rows",
    "SparseCategoricalAccuracy",
    "SparseTopKCategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "__version__",
    "accuracy",
    "binary_accuracy",
    "categorical_accuracy",
    "compare",
    "compare_hits",
    "evaluate",
    "get_num_threads",
    "per_row",
    "rank",
    "rank_hits",
    "set_num_threads",
    "show_config",
    "sparse_categorical_accuracy",
    "sparse_top_k_categorical_accuracy",
    "top_k_categorical_accuracy",
]

_MODULE_OF = {
    "Comparison": "comparison",
    "Evaluator": "evaluator",
    "Ranking": "ranking",
    "Report": "report",
    "Rows": "rows",
    "accuracy": "evaluation",
    "compare": "contests",
    "compare_hits": "contests",
    "evaluate": "evaluation",
    "open": "sources",
    "per_row": "evaluation",
    "rank": "contests",
    "rank_hits": "contests",
}
"""Imported on first use, so that a program which only counts hits does not load the views."""


def __getattr__(name: str) -> Any:
    if name in ("keras", "transformers"):
        return importlib.import_module(f"hitrate.{name}")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'hitrate' has no attribute {name!r}")
    value = getattr(importlib.import_module(f"hitrate.{_MODULE_OF[name]}"), name)
    return globals().setdefault(name, value)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULE_OF})
