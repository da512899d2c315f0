"""A case, through hitrate's Python API."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import hitrate
from benches.cases import Case, Inputs
from benches.floor import floor_calls
from benches.timing import Call, best_times

_MOST_CONFUSED_CLASSES = 4096


class Interface(NamedTuple):
    call: Callable[..., Any]
    """Takes the labels, the predictions and the weights, or a second model's predictions."""
    accuracy_of: Callable[[Any], float]
    """Reads the accuracy from what `call` returned."""


def checked_call(case: Case) -> tuple[Call, Inputs]:
    """The call to time, once its answer on other labels is checked, and the arrays it reads."""
    inputs, other_labels, expected = case.inputs()
    if case.interface == "compare":
        inputs = inputs._replace(sample_weight=inputs.y_pred.copy("K"))
    y_true, y_pred, third = inputs
    y_pred = as_given(case, y_pred)
    call, accuracy_of = _interface(case)
    answer = accuracy_of(call(other_labels, y_pred, third))
    assert math.isclose(answer, expected, rel_tol=1e-9), f"{case}: {answer}, not {expected}"
    return partial(call, y_true, y_pred, third), inputs


def time_with_floor(case: Case, seconds: float) -> tuple[float, float]:
    """hitrate's time and the floor's."""
    output_rows = case.rows if case.interface == "function" else 0
    return time_call(*checked_call(case), output_rows, seconds)


def time_call(call: Call, inputs: Inputs, output_rows: int, seconds: float) -> tuple[float, float]:
    arrays = [array for array in inputs if array is not None]
    floors = floor_calls(arrays, hitrate.get_num_threads() > 1, output_rows)
    ours, *floor = best_times([call, *floors], seconds)
    return ours, min(floor)


def as_given(case: Case, scores: np.ndarray) -> Any:
    """The scores in the case's kind of frame, where each column is an array of its own."""
    if case.layout == "Polars":
        import polars

        return polars.DataFrame(_columns(scores))
    if case.layout == "Arrow":
        import pyarrow

        return pyarrow.table(_columns(scores))
    if case.layout == "pandas":
        import pandas

        return pandas.DataFrame(_columns(scores), copy=False)
    return scores


def _columns(scores: np.ndarray) -> dict[str, np.ndarray]:
    return {f"p_{at}": column.copy() for at, column in enumerate(scores.T)}


def _interface(case: Case) -> Interface:
    options: dict[str, Any] = {"ignore_class": case.ignore_class}
    if case.predictions == "scores":
        options["axis"] = case.axis
    if case.k > 1:
        options["k"] = case.k
    if case.interface in ("metric", "function"):
        return _metric_or_function(case, options)
    if case.predictions == "binary":
        options["threshold"] = 0.5
    if case.interface == "compare":
        return Interface(partial(hitrate.compare, **options), lambda result: result.accuracy_b)
    options["confusion"] = case.classes <= _MOST_CONFUSED_CLASSES
    if case.interface == "evaluator":
        evaluator = hitrate.Evaluator(**options)
        return Interface(evaluator.update_state, lambda _: evaluator.result().top_k[case.k])

    def report(*arguments: Any) -> Any:
        result = hitrate.evaluate(*arguments, **options)
        return result, result.confusion  # The matrix is made when it is first asked for.

    return Interface(report, lambda results: results[0].top_k[case.k])


def _metric_or_function(case: Case, options: dict[str, Any]) -> Interface:
    scores = ("" if case.one_hot else "sparse_") + ("top_k_" if case.k > 1 else "") + "categorical_"
    name = {"scores": scores, "binary": "binary_", "ids": ""}[case.predictions] + "accuracy"
    if case.interface == "metric":
        metric = getattr(hitrate, name.title().replace("_", ""))(**options)
        return Interface(metric.update_state, lambda _: metric.result())
    function = partial(getattr(hitrate, name), **options)
    return Interface(
        lambda y_true, y_pred, _: function(y_true, y_pred),
        lambda hits: np.nanmean(hits, dtype=np.float64),
    )
