"""Exact classification accuracy at the speed of memory."""

import importlib
from typing import TYPE_CHECKING, Any

from hitrate._config import get_num_threads, set_num_threads, show_config
from hitrate._core import __version__
from hitrate.comparison import Comparison, compare_hits
from hitrate.evaluation import compare, evaluate
from hitrate.evaluator import Evaluator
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
from hitrate.report import Report

if TYPE_CHECKING:
    from hitrate.sources import open as open  # Not in __all__, where it would hide the built-in.

__all__ = [
    "Accuracy",
    "BinaryAccuracy",
    "CategoricalAccuracy",
    "Comparison",
    "Evaluator",
    "Metric",
    "Report",
    "SparseCategoricalAccuracy",
    "SparseTopKCategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "__version__",
    "binary_accuracy",
    "categorical_accuracy",
    "compare",
    "compare_hits",
    "evaluate",
    "get_num_threads",
    "set_num_threads",
    "show_config",
    "sparse_categorical_accuracy",
    "sparse_top_k_categorical_accuracy",
    "top_k_categorical_accuracy",
]


def __getattr__(name: str) -> Any:
    """Import these on first use, to keep `import hitrate` quick."""
    if name == "open":
        return importlib.import_module("hitrate.sources").open
    if name in ("keras", "transformers"):
        return importlib.import_module(f"hitrate.{name}")
    raise AttributeError(f"module 'hitrate' has no attribute {name!r}")
