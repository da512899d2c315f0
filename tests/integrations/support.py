"""Inputs and checks that the integration tests share."""

import doctest
import json
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
CASES = json.loads((ROOT / "tests" / "cases.json").read_text())
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
SCORE_DTYPES = [
    BFLOAT16,
    "float16",
    "float32",
    "float64",
    "int8",
    "uint8",
    "int32",
    "int64",
    "bool",
]


def case_arguments(case):
    """A case's `y_true`, `y_pred` and `sample_weight`, as arrays."""
    return [
        np.array(case[name], case.get(f"{name}_dtype")) if name in case else None
        for name in ("y_true", "y_pred", "sample_weight")
    ]


def awkward_scores(rng, shape, dtype):
    """Few distinct values, so that rows tie, among them the dtype's extremes and NaN."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.4
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.choice(np.array([limits.min, 0, 1, 2, limits.max - 1, limits.max], dtype), shape)
    limits = ml_dtypes.finfo(dtype)
    values = [-np.inf, limits.min, -1, -0.0, 0.0, 1, 1 + limits.eps, limits.max, np.inf]
    pool = np.array(values, dtype)[: rng.integers(2, len(values) + 1)]
    scores = rng.choice(pool, shape)
    scores[rng.random(shape) < 0.03] = np.nan
    return scores


def random_batch(rng, one_hot, dtype):
    """Options and arguments for a metric of scores. About one batch in five has a bad value."""
    rows, classes = [((6,), 2), ((40,), 7), ((3, 4), 5), ((2, 3, 4), 3)][rng.integers(4)]
    axis = int(rng.integers(-len(rows) - 1, len(rows) + 1))
    ignored = [[], [-1], [-1, 1]][rng.integers(3)]
    y_true = rng.choice([*range(classes), *ignored], rows)
    if one_hot:
        y_true = y_true[..., None] == np.arange(classes)
    y_true = y_true.astype(rng.choice(["int32", "float32"]))
    if rng.random() < 0.2:
        y_true.flat[rng.integers(y_true.size)] = rng.choice(
            [0, 1, -3, 99, *([0.5, np.nan] if y_true.dtype.kind == "f" else [])]
        )
    if one_hot:
        y_true = np.moveaxis(y_true, -1, axis)
    elif rng.random() < 0.3:
        y_true = np.expand_dims(y_true, axis)
    y_pred = np.moveaxis(awkward_scores(rng, (*rows, classes), dtype), -1, axis)
    weight_shape = [None, None, (), rows[:1], rows, (*rows, 1)][rng.integers(6)]
    weight = None if weight_shape is None else np.asarray(rng.choice([0, 0.5, 3], weight_shape))
    return {"axis": axis, "ignore_class": ignored or None}, (y_true, y_pred, weight)


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)


def run_page(page, **given):
    """Run a docs page's Python blocks in one namespace. Those with `>>>` are doctests."""
    namespace = {"__name__": "page", **given}
    blocks = python_blocks(page)
    assert blocks
    for block in blocks:
        if ">>>" not in block:
            exec(block, namespace)
            continue
        test = doctest.DocTestParser().get_doctest(block, {}, page, page, 0)
        test.globs = namespace
        report = []
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        if runner.run(test, out=report.append, clear_globs=False).failed:
            pytest.fail("".join(report), pytrace=False)
    return namespace


def assert_close(found, expected):
    """Nested results are equal, but for float32's rounding."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), found
        assert found.keys() == expected.keys()
        found, expected = [found[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-6, nan_ok=True)
    else:
        assert found == expected
