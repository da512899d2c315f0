"""A case, through hitrate's Python API."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import hitrate
from benches.cases import IGNORED, Case, Inputs
from benches.floor import floor_calls
from benches.timing import best_times


def time_with_floor(case: Case, seconds: float, pause: float = 0.0) -> tuple[float, float]:
    """hitrate's time and the floor's, once hitrate's answer is checked."""
    inputs, other_labels, expected = case.inputs()
    call, accuracy_of = _interface(case)
    answer = accuracy_of(call(other_labels, *inputs[1:]))
    assert math.isclose(answer, expected, rel_tol=1e-9), f"{case}: {answer}, not {expected}"
    output_rows = case.rows if case.interface == "function" else 0
    return time_call(call, inputs, output_rows, seconds, pause)


def time_call(
    call: Callable[..., object],
    inputs: Inputs,
    output_rows: int,
    seconds: float,
    pause: float = 0.0,
) -> tuple[float, float]:
    arrays = [array for array in inputs if array is not None]
    floors = floor_calls(arrays, hitrate.get_num_threads() > 1, output_rows)
    ours, *floor = best_times([partial(call, *inputs), *floors], seconds, pause)
    return ours, min(floor)


def _interface(case: Case) -> tuple[Callable[..., Any], Callable[[Any], float]]:
    """What to time, and how to read the accuracy from what it returns."""
    options: dict[str, Any] = {"axis": case.axis, "ignore_class": IGNORED if case.ignored else None}
    if case.interface == "report":
        evaluate = partial(hitrate.evaluate, k=case.k, confusion=case.classes <= 1000, **options)
        return evaluate, lambda report: report.top_k[case.k]
    if case.k > 1:
        options["k"] = case.k
    name = ("" if case.one_hot else "sparse_") + ("top_k_" if case.k > 1 else "")
    name += "categorical_accuracy"
    if case.interface == "function":
        function = partial(getattr(hitrate, name), **options)
        return (
            lambda y_true, y_pred, _: function(y_true, y_pred),
            lambda hits: np.nanmean(hits, dtype=np.float64),
        )
    metric = getattr(hitrate, name.title().replace("_", ""))(**options)
    return metric.update_state, lambda _: metric.result()
