"""The metrics and functions as a Keras user meets them."""

import inspect
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import hitrate

ONE_HOT = [[0, 0, 1], [0, 1, 0]]
SCORES = [[0.1, 0.9, 0.8], [0.05, 0.95, 0]]


def test_result_is_a_float_that_has_numpy():
    metric = hitrate.CategoricalAccuracy()
    assert metric.result() == 0.0
    assert metric.update_state(ONE_HOT, SCORES) is None
    assert isinstance(metric.result(), float)
    assert metric.result().numpy() == 0.5
    assert (metric.total.numpy(), metric.count.numpy()) == (1, 2)
    assert json.dumps([metric.result(), metric.count]) == "[0.5, 2]"
    assert pickle.loads(pickle.dumps(metric.result())) == 0.5
    metric.reset_state()
    assert (metric.result(), metric.count) == (0.0, 0)


def test_dtype_sets_the_type_of_the_result_and_not_of_the_counts():
    metric = hitrate.Accuracy(dtype="float16")
    result = metric(np.zeros(3 * 4097), np.arange(3 * 4097) % 3)
    assert result.numpy().dtype == np.float16
    assert result == np.float16(1 / 3)
    assert (metric.dtype, metric.total) == ("float16", 4097)


def test_functions_return_an_ndarray_that_has_numpy():
    hits = hitrate.categorical_accuracy(ONE_HOT, SCORES)
    assert isinstance(hits, np.ndarray)
    assert type(hits.numpy()) is np.ndarray
    assert (hits.dtype, hits.numpy().tolist()) == (np.float32, [0, 1])
    assert type(hits.mean()) is type(np.nanmean(hits)) is np.float32
    assert pickle.loads(pickle.dumps(hits)).tolist() == [0, 1]
    assert hitrate.categorical_accuracy([0, 1], [0.2, 0.8]).shape == ()


@pytest.mark.parametrize(
    ("y_true", "y_pred", "rows"),
    [((4,), (4, 1), (4,)), ((4, 1), (4,), (4,)), ((4, 1), (4, 1), (4,)), ((4, 3), (4, 3), (4, 3))],
)
def test_a_trailing_axis_of_length_one_is_dropped(y_true, y_pred, rows):
    assert hitrate.binary_accuracy(np.ones(y_true), np.ones(y_pred)).shape == rows


@pytest.mark.parametrize(
    ("name", "positional"),
    [
        ("CategoricalAccuracy", "name dtype"),
        ("SparseCategoricalAccuracy", "name dtype"),
        ("TopKCategoricalAccuracy", "k name dtype"),
        ("SparseTopKCategoricalAccuracy", "k name dtype from_sorted_ids"),
        ("BinaryAccuracy", "name dtype threshold"),
        ("Accuracy", "name dtype"),
    ],
)
def test_positional_arguments_and_names_are_kerass(name, positional):
    metric = getattr(hitrate, name)
    parameters = inspect.signature(metric).parameters.values()
    assert [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD] == positional.split()
    assert metric().name.title().replace("_", "") == name


def test_config_round_trips_through_json():
    metric = hitrate.TopKCategoricalAccuracy(np.int64(2), "top2", np.float32, ignore_class={3, -1})
    config = json.loads(json.dumps(metric.get_config()))
    assert config == {
        **{"name": "top2", "dtype": "float32", "k": 2},
        **{"axis": -1, "ties": "first", "ignore_class": [-1, 3]},
    }
    assert type(metric).from_config(config).get_config() == config


@pytest.mark.parametrize("shape", [(), (3,), (3, 1), (1, 3), (3, 3), (3, 3, 1)])
def test_weights_align_on_the_leading_axes(shape):
    rng = np.random.default_rng(0)
    ids, scores, weights = rng.integers(2, size=(3, 3)), rng.random((3, 3, 2)), rng.random(shape)
    full = np.broadcast_to(np.reshape(weights, (*shape, 1, 1)[:2]), (3, 3))
    expected = np.average(ids == scores.argmax(-1), weights=full)
    assert hitrate.SparseCategoricalAccuracy()(ids, scores, weights) == pytest.approx(expected)


def test_a_row_of_weight_zero_is_not_checked():
    metric = hitrate.SparseCategoricalAccuracy()
    assert metric([1, np.nan, 99], [[0, 1]] * 3, [2, 0, -0.0]) == 1.0
    assert hitrate.BinaryAccuracy()([1, 1], [0.9, 7.0], [True, False]) == 1.0
    assert hitrate.Accuracy(ignore_class=9)([1, 9], [1, 0.5]) == 1.0


def test_many_small_weighted_batches_lose_nothing():
    metric, one, weight = hitrate.Accuracy(), np.ones(1), np.array(0.1)
    for _ in range(200_000):
        metric.update_state(one, one, weight)
    assert metric.count == pytest.approx(20_000, rel=1e-15)


def test_more_than_2_to_the_32_rows_count_exactly():
    rows = (2**22 + 1, 1024)
    predicted = np.broadcast_to(np.arange(1024, dtype=np.int16) % 1000, rows)
    metric = hitrate.Accuracy()
    metric.update_state(np.broadcast_to(np.int16(7), rows), predicted)
    assert (metric.total, metric.count) == (2 * rows[0], 2**32 + 1024)


def test_ids_are_compared_exactly():
    assert hitrate.Accuracy()([2**53, -5], [2**53 + 1, -5]) == 0.5
    assert hitrate.Accuracy()(np.uint8([255]), np.int8([-1])) == 0.0
    assert hitrate.SparseCategoricalAccuracy(ignore_class=2**40)([2**40, 1], SCORES) == 1.0


def test_any_k_is_quick():
    assert hitrate.SparseTopKCategoricalAccuracy(10**30)([0, 0], [[0, 1], [0, np.nan]]) == 0.5
    assert hitrate.SparseTopKCategoricalAccuracy(10**30, from_sorted_ids=True)([5], [[4, 5]]) == 1


def test_a_bool_may_hold_any_byte():
    scores = np.uint8([[1, 255], [2, 0]]).view(bool)
    assert hitrate.CategoricalAccuracy()(np.uint8([[7, 0], [128, 0]]).view(bool), scores) == 1.0


def test_empty_batches_count_nothing():
    assert hitrate.SparseCategoricalAccuracy()([], np.zeros((0, 3))) == 0.0
    assert hitrate.categorical_accuracy(np.zeros((2, 0, 3)), np.zeros((2, 0, 3))).shape == (2, 0)


def test_the_most_axes_that_numpy_allows():
    axes = 64 if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else 32
    scores = np.reshape(SCORES, (1,) * (axes - 2) + (2, 3))
    assert hitrate.categorical_accuracy(scores, scores).sum() == 2


def test_memory_maps_matrices_and_masked_arrays_without_masked_entries(tmp_path):
    np.save(tmp_path / "scores.npy", SCORES)
    mapped = np.load(tmp_path / "scores.npy", mmap_mode="r")
    for scores in (mapped, np.ma.masked_invalid(SCORES), list(map(np.array, SCORES))):
        assert hitrate.CategoricalAccuracy()(ONE_HOT, scores) == 0.5


def test_import_loads_nothing_but_numpy_threadpoolctl_and_the_standard_library():
    script = (
        "import sys, numpy; before = set(sys.modules); import hitrate; "
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded - sys.stdlib_module_names - {"numpy", "threadpoolctl"} == {"hitrate"}
