"""Two models paired row by row."""

import math

import numpy as np
import pytest

import hitrate
from hitrate import Comparison, compare, compare_hits

NAN = math.nan


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_pairs_the_hits_of_each_row(seed, k):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 8, 5000)
    a, b = rng.normal(size=(2, 5000, 8))
    right_a, right_b = (
        (np.argsort(-scores)[:, :k] == labels[:, None]).any(1)[labels >= 0] for scores in (a, b)
    )

    comparison = compare(labels, a, b, k=k, ignore_class=-1)

    neither, only_b, only_a, both = np.bincount(2 * right_a + right_b)
    assert comparison == Comparison(both, only_a, only_b, neither, ignored=sum(labels < 0))
    assert (comparison.accuracy_a, comparison.accuracy_b) == (right_a.mean(), right_b.mean())
    assert comparison.difference == pytest.approx(right_b.mean() - right_a.mean())
    hits = (
        hitrate.sparse_top_k_categorical_accuracy(labels, s, k, ignore_class=-1) for s in (a, b)
    )
    assert compare_hits(*hits) == comparison
    halves = (compare(labels[h::2], a[h::2], b[h::2], k=k, ignore_class=-1) for h in (0, 1))
    assert sum(halves, Comparison()) == comparison


def test_one_model_may_give_scores_and_the_other_classes():
    comparison = compare(["b", "a"], [[0.9, 0.1], [NAN, 0]], ["b", "a"], classes=["a", "b"])
    assert comparison == Comparison(only_b=2)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, ">f4", float])
def test_hits_may_have_any_numeric_dtype_and_strides(dtype):
    hits = np.array([[1, 1], [1, 0], [0, 1], [0, 1]], dtype)
    assert compare_hits(hits[:, 0], hits[:, 1]) == Comparison(1, 1, 2, 0)


def test_one_sequence_has_no_interval_or_p_value():
    labels, scores = np.zeros((1, 5), int), np.random.default_rng(0).normal(size=(1, 5, 3))
    comparison = compare(labels, scores, -scores)
    assert np.isnan([comparison.p_value, *comparison.interval()]).all()
    assert "not independent" in " ".join(str(comparison).split())


def test_no_rows_give_nan():
    comparison = compare_hits([NAN], [NAN])
    assert np.isnan([comparison.difference, comparison.p_value, *comparison.interval()]).all()
    assert comparison.ignored == 1


@pytest.mark.parametrize(
    ("hits_a", "hits_b", "message"),
    [
        ([1, 0], [1], r"hits_a of shape \(2,\) does not fit hits_b of shape \(1,\)"),
        ([1, 0], [1, 0.5], "hits_b has 0.5 at row 1"),
        ([[1, 0], [2, 0]], [[1, 0], [1, 0]], r"hits_a has 2\S* at row \(1, 0\)"),
        ([1, NAN], [1, 0], "at row 1"),
        (["1"], [1], "hits_a has dtype"),
    ],
)
def test_anything_but_hits_of_the_same_rows_is_refused(hits_a, hits_b, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare_hits(hits_a, hits_b)


def test_an_error_names_the_model_at_fault():
    with pytest.raises(ValueError, match=r"pred_b has 0\.5 at row 1"):
        compare([0, 1], [0, 1], [0, 0.5])
    with pytest.raises(ValueError, match="pred_a"):
        compare([0, 1], [0, 1, 1], [0, 1])
