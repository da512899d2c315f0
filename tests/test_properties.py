"""Seeded random batches against the oracle."""

import os
import subprocess
import sys

import numpy as np
import oracle
import pytest

import hitrate

WIDTHS = [2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 201, 257, 401]


def any_layout(rng, array):
    return oracle.LAYOUTS[rng.choice(list(oracle.LAYOUTS))](array)


@pytest.mark.parametrize("layout", oracle.LAYOUTS)
@pytest.mark.parametrize("dtype", oracle.DTYPES)
def test_every_dtype_layout_and_width(dtype, layout):
    rng = np.random.default_rng([oracle.DTYPES.index(dtype), len(layout)])
    for classes in WIDTHS:
        rows = [(35,), (2, 9), (3, 1, 4)][rng.integers(3)]
        ids = rng.integers(-1, classes, rows)
        scores = oracle.random_scores(rng, ids, classes, dtype)
        one_hot = (ids[..., None] == np.arange(classes)).astype(rng.choice(oracle.DTYPES))
        axis = int(rng.integers(-1, len(rows)))
        y_pred = oracle.LAYOUTS[layout](np.moveaxis(scores, -1, axis))
        y_true = any_layout(rng, np.moveaxis(one_hot, -1, axis))
        y_ids = any_layout(rng, ids.astype(rng.choice([np.int16, np.int64, np.float32])))
        options = {"axis": axis, "ignore_class": -1}

        expected = oracle.hits(ids, scores)
        same = np.testing.assert_array_equal
        same(hitrate.categorical_accuracy(y_true, y_pred, **options), expected)
        same(hitrate.sparse_categorical_accuracy(y_ids, y_pred, **options), expected)

        k, ties = int(rng.choice([1, 2, 5, classes])), str(rng.choice(["first", "optimistic"]))
        expected, options = oracle.hits(ids, scores, k, ties), {**options, "k": k, "ties": ties}
        same(hitrate.top_k_categorical_accuracy(y_true, y_pred, **options), expected)
        same(hitrate.sparse_top_k_categorical_accuracy(y_ids, y_pred, **options), expected)

        weights = rng.integers(0, 4, rows).astype(rng.choice(oracle.DTYPES))
        metric = hitrate.SparseTopKCategoricalAccuracy(**options)
        metric.update_state(y_ids, y_pred, any_layout(rng, weights))
        weights = weights.astype(np.float64)
        assert (metric.total, metric.count) == (
            np.nansum(expected * weights),
            weights[ids >= 0].sum(),
        )


@pytest.mark.parametrize("dtype", oracle.FLOATS[2:])
def test_every_pair_of_neighbouring_16_bit_floats(dtype):
    values = np.arange(2**16, dtype=np.uint16).view(dtype)
    for other in (np.roll(values, 1), np.roll(values, 2**15), np.zeros_like(values)):
        with np.errstate(invalid="ignore"):
            expected = values.astype(np.float64) >= other.astype(np.float64)
        hits = hitrate.sparse_categorical_accuracy(np.zeros(2**16), np.stack([values, other], -1))
        np.testing.assert_array_equal(hits, expected)


@pytest.mark.parametrize("dtype", oracle.DTYPES)
def test_elementwise_metrics(dtype):
    rng = np.random.default_rng(oracle.DTYPES.index(dtype))
    for rows in (1, 33, 2500):
        labels, scores = rng.integers(2, size=rows), (rng.integers(5, size=rows) / 2).astype(dtype)
        y_true, y_pred = any_layout(rng, labels.astype(dtype)), any_layout(rng, scores)
        hits = hitrate.binary_accuracy(y_true, y_pred, threshold=0.5)
        np.testing.assert_array_equal(hits, labels == (scores.astype(np.float64) > 0.5))
        predicted = rng.integers(2, size=rows)
        result = hitrate.Accuracy()(y_true, any_layout(rng, predicted.astype(dtype)))
        assert result == np.mean(labels == predicted)


@pytest.mark.parametrize("k", [1, 3, 9])
def test_sorted_ids(k):
    rng = np.random.default_rng(k)
    ids, ranked = rng.integers(-1, 9, (40, 30)), rng.integers(9, size=(40, 30, 5))
    hits = hitrate.sparse_top_k_categorical_accuracy(ids, ranked, k, True, ignore_class=-1)
    expected = np.where(ids < 0, np.nan, (ranked[..., :k] == ids[..., None]).any(-1))
    np.testing.assert_array_equal(hits, expected)


@pytest.mark.parametrize(
    ("rows", "classes", "layout"),
    [(700_001, 2, "C"), (90_001, 27, "Fortran"), (9001, 301, "cropped"), (61, 45_001, "C")],
)
@pytest.mark.usefixtures("restore_threads")
def test_large_batches_give_the_same_bits_on_any_number_of_threads(rows, classes, layout):
    rng = np.random.default_rng(classes)
    scores = oracle.LAYOUTS[layout](rng.integers(-9999, 9999, (rows, classes)).astype(np.float32))
    order = np.argsort(-scores, kind="stable")
    ranks = rng.integers(min(classes, 6), size=rows)
    ids, weights = order[np.arange(rows), ranks], rng.random(rows)
    for k in (1, 3):
        results = set()
        for threads in (1, 2, 7):
            hitrate.set_num_threads(threads)
            results.add(hitrate.SparseTopKCategoricalAccuracy(k)(ids, scores, weights))
            hits = hitrate.sparse_top_k_categorical_accuracy(ids, scores, k)
            np.testing.assert_array_equal(hits, ranks < k)
        assert list(results) == [pytest.approx(np.average(ranks < k, weights=weights), rel=1e-13)]


@pytest.mark.parametrize("cap", ["avx2", "baseline"])
def test_narrower_instruction_sets(cap):
    """The instruction set is chosen once in a process, so this file runs again in another."""
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not narrower"]
    script = "import hitrate; hitrate.show_config()"
    environment = {**os.environ, "HITRATE_SIMD": cap}
    shown = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "avx512" not in shown
    assert cap != "baseline" or "baseline" in shown
    if hitrate._core.simd() not in shown:
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout
