"""Bad input gets an error that names the cause and the fix, and changes nothing."""

import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import hitrate
from hitrate import (
    Accuracy,
    BinaryAccuracy,
    CategoricalAccuracy,
    SparseCategoricalAccuracy,
    SparseTopKCategoricalAccuracy,
    TopKCategoricalAccuracy,
)

Sparse, OneHot = SparseCategoricalAccuracy, CategoricalAccuracy
SCORES = [[0.1, 0.7, 0.2], [0.3, 0.3, 0.4]]
IMAGES = np.ones((2, 3, 4, 5))


def in_order(*parts):
    return ".*".join(map(re.escape, parts))


@pytest.mark.parametrize(
    ("metric", "arguments", "words"),
    [
        (OneHot, ([1, 2], SCORES), ["(2,)", "(2, 3)", "use SparseCategoricalAccuracy"]),
        (Sparse, ([[0, 1, 0]] * 2, SCORES), ["use CategoricalAccuracy"]),
        (TopKCategoricalAccuracy, ([1, 2], SCORES), ["use SparseTopKCategoricalAccuracy"]),
        (SparseTopKCategoricalAccuracy, (SCORES, SCORES), ["use TopKCategoricalAccuracy"]),
        (Sparse, ([0, 1], [[0.2], [0.9]]), ["one column", "BinaryAccuracy"]),
        (Sparse, ([0, 1], [0.2, 0.9]), ["BinaryAccuracy"]),
        (Sparse, ([0, 1, 2], [0, 1, 1]), ["use Accuracy"]),
        (Sparse, ([0, 1, 2], [[0], [1], [1]]), ["use Accuracy"]),
        (OneHot, ([[0, 1, 0]] * 2, [1, 2]), ["use Accuracy"]),
        (OneHot, ([[0, 1, 0], [0, 3, 2]], SCORES), ["row 1", "use Accuracy", "float"]),
        (OneHot, ([[0, 1, -1], [0, 1, 0]], SCORES), ["0 and 1", "row 0"]),
        (OneHot, ([[0, 1, 0], [1, 0, 1.0]], SCORES), ["row 1", "BinaryAccuracy"]),
        (OneHot, ([[0, 1, 0], [0, 0, -0.0]], SCORES), ["zeros", "row 1", "ignore_class=-1"]),
        (OneHot, ([[0, 1, np.nan], [0, 1, 0]], SCORES), ["y_true", "NaN", "row 0"]),
        (Sparse, ([0, 1, 2], SCORES), ["(3,)", "(2, 3)"]),
        (Sparse, (np.ones((2, 4, 5)), IMAGES), ["(2, 4, 5)", "(2, 3, 4, 5)", "axis=1"]),
        (Sparse, ([0, 3], SCORES), ["3 at row 1", "[0, 3)", "ignore_class"]),
        (Sparse, ([[0, -100]], [SCORES]), ["-100 at row (0, 1)", "ignore_class"]),
        (Sparse, ([0, 2**32], SCORES), ["4294967296 at row 1"]),
        (Sparse, (np.uint64([0, 2**64 - 1]), SCORES), ["18446744073709551615 at row 1"]),
        (Sparse, ([0, 1.5], SCORES), ["1.5 at row 1", "whole"]),
        (Sparse, ([np.nan, 1], SCORES), ["NaN at row 0"]),
        (Sparse, ([0, np.inf], SCORES), ["inf at row 1"]),
        (Sparse, ([0, 1], SCORES, [1, -2]), ["sample_weight", "-2 at row 1"]),
        (Sparse, ([0, 1], SCORES, [np.nan, 1]), ["sample_weight", "NaN at row 0"]),
        (Sparse, ([0, 1], SCORES, np.inf), ["sample_weight", "inf"]),
        (Sparse, ([0, 1], SCORES, [1e300, 1]), ["sample_weight", "1e300", "1e140"]),
        (Sparse, ([0, 1], SCORES, [1, 1, 1]), ["sample_weight", "(3,)", "(2,)"]),
        (Sparse, ([0, 1], [[0.1, 0.9], [1.0]]), ["y_pred", "ragged", "dense"]),
        (Sparse, ([0, 1], np.ma.masked_less(SCORES, 0.2)), ["y_pred", "masked", "dense"]),
        (Sparse, ([0, 1], list(np.ma.masked_less(SCORES, 0.2))), ["y_pred", "masked"]),
        (Sparse, (0, 0.5), ["y_pred", "()"]),
        (Sparse, (0, np.broadcast_to(0, 2**40)), ["1099511627776 columns", "limit"]),
        (lambda: Sparse(axis=2), ([0, 1], SCORES), ["(2, 3)", "axis 2"]),
        (BinaryAccuracy, ([0, 1], [0.2, 3.5]), ["3.5 at row 1", "threshold=0"]),
        (BinaryAccuracy, ([0, 2], [0.2, 0.5]), ["2 at row 1", "ignore_class"]),
        (BinaryAccuracy, ([0, 1], SCORES), ["SparseCategoricalAccuracy"]),
        (Accuracy, ([0, 1], [0, 0.9]), ["y_pred", "0.9 at row 1", "BinaryAccuracy"]),
        (Accuracy, ([0, 1], [[0, 1]]), ["(2,)", "(1, 2)"]),
    ],
)
def test_bad_shapes_and_values(metric, arguments, words):
    metric = metric()
    before = metric.state_dict()
    with pytest.raises(ValueError, match=in_order(*words)):
        metric.update_state(*arguments)
    assert metric.state_dict() == before


@pytest.mark.parametrize(
    "scores",
    [
        np.complex64(SCORES),
        np.array(SCORES, str),
        np.array(SCORES, object),
        None,
        np.zeros((2, 3), "M8[s]"),
    ],
)
def test_bad_dtypes(scores):
    with pytest.raises(TypeError, match=in_order("y_pred", "float32", "integers")):
        Sparse().update_state([0, 1], scores)


def test_a_sparse_matrix():
    sparse = pytest.importorskip("scipy.sparse")
    with pytest.raises(TypeError, match=in_order("y_true", "sparse", "toarray")):
        OneHot().update_state(sparse.csr_matrix(np.eye(2, 3)), SCORES)


@pytest.mark.parametrize("order", "CF")
def test_the_first_bad_value_is_named_whatever_the_threads_and_layout(order):
    ids, scores = np.zeros((3000, 200), np.int8), np.zeros((3000, 200, 3), np.float32, order)
    ids[1234, 150], ids[1235:, :100] = 7, 9
    metric = Sparse()
    metric.update_state([1], SCORES[:1])
    with pytest.raises(ValueError, match=in_order("7 at row (1234, 150)")) as raised:
        metric.update_state(ids, scores)
    assert (metric.total, metric.count) == (1, 1)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("k", 0, ValueError),
        ("k", 2.0, TypeError),
        ("k", True, TypeError),
        ("axis", None, TypeError),
        ("axis", 10**30, ValueError),
        ("ties", "last", ValueError),
        ("ignore_class", 0.5, ValueError),
        ("ignore_class", [2**63], ValueError),
        ("ignore_class", "void", TypeError),
        ("from_sorted_ids", "no", TypeError),
    ],
)
def test_bad_options(option, value, error):
    with pytest.raises(error, match=option):
        SparseTopKCategoricalAccuracy(**{option: value})
    with pytest.raises(error, match=option):
        hitrate.sparse_top_k_categorical_accuracy([0, 1], SCORES, **{option: value})


def test_bad_settings():
    with pytest.raises(ValueError, match="dtype"):
        Accuracy(dtype="int32")
    with pytest.raises(ValueError, match="threshold"):
        BinaryAccuracy(threshold=np.nan)
    for threads in (0, 10**6):
        with pytest.raises(ValueError, match="threads"):
            hitrate.set_num_threads(threads)


@pytest.mark.parametrize("variable", ["HITRATE_SIMD", "HITRATE_NUM_THREADS"])
def test_a_bad_environment_variable_is_named(variable):
    command = [sys.executable, "-c", "import hitrate; hitrate.Accuracy()([1], [1])"]
    run = subprocess.run(command, env={**os.environ, variable: "x"}, capture_output=True, text=True)
    assert f'ValueError: {variable} is "x"' in run.stderr
