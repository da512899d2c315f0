"""`hitrate.keras` gives the plain metrics' results and errors, on the back end of KERAS_BACKEND."""

import copy
import json
import pickle
import re
import runpy

import keras
import numpy as np
import pytest
from support import BFLOAT16, CASES, SCORE_DTYPES, awkward_scores, case_arguments, random_batch

import hitrate
import hitrate.keras
from hitrate._scoring.tensors import pieces
from hitrate.keras._backend import ops
from hitrate.keras._shapes import shape_error

ON_JAX = keras.backend.backend() == "jax"
NEED_64_BITS = ("float64 near tie", "int64 scores beyond 2**53") if ON_JAX else ()
METRIC_CASES = [c for c in CASES if c["call"] != "evaluate" and c["name"] not in NEED_64_BITS]


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    """An eager update of host tensors would be left to the core."""
    monkeypatch.setattr(ops, "on_host", lambda tensor: False)


def compiled(metric):
    """`metric`'s update as the back end compiles it. PyTorch's takes too long to do for each."""
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        return tf.function(metric.update_state, jit_compile=True, autograph=False)
    if ON_JAX:
        import jax

        def update(*arguments):
            (variable,) = metric.variables
            variable.assign(jax.jit(metric.stateless_update_state)([variable.value], *arguments)[0])

        return update
    return metric.update_state


def assert_as_plain(name, options, arguments, compile=ON_JAX):
    plain, metric = (getattr(module, name)(**options) for module in (hitrate, hitrate.keras))
    (compiled(metric) if compile else metric.update_state)(*arguments)
    try:
        plain.update_state(*arguments)
    except ValueError as error:
        with pytest.raises(ValueError, match=f"^{error.argument}") as raised:
            metric.result()
        assert raised.value.fix == error.fix  # noqa: PT017
        return False
    assert float(metric.result()) == pytest.approx(plain.result()), (options, arguments)
    assert (metric.total, metric.count) == (plain.total, plain.count)
    return True


@pytest.mark.parametrize("case", METRIC_CASES, ids=lambda case: case["name"])
def test_cases(case):
    metric = getattr(hitrate.keras, case["call"])(**case.get("options", {}))

    def result():
        compiled(metric)(*case_arguments(case))
        return float(metric.result())

    if "expect" in case:
        assert result() == pytest.approx(case["expect"])
        return
    with pytest.raises(ValueError, match=r"y_true|y_pred|sample_weight") as raised:
        result()
    # A compiled step counts bad values, and does not keep them.
    for word in set(case["error_mentions"]) - {"7", "0.5"}:
        assert word in str(raised.value)


@pytest.mark.parametrize("dtype", SCORE_DTYPES, ids=str)
@pytest.mark.parametrize("one_hot", [False, True], ids=["ids", "one-hot"])
def test_random_scores(one_hot, dtype):
    rng = np.random.default_rng([one_hot, *np.dtype(dtype).name.encode()])
    if ON_JAX:
        dtype = np.dtype(dtype).name.replace("64", "32")
    name = "TopKCategoricalAccuracy" if one_hot else "SparseTopKCategoricalAccuracy"
    counted = 0
    for trial in range(6 if ON_JAX else 30):
        options, arguments = random_batch(rng, one_hot, dtype)
        options |= {"k": int(rng.choice([1, 1, 2, 9])), "ties": ("first", "optimistic")[trial % 2]}
        counted += assert_as_plain(name, options, arguments, compile=ON_JAX or trial < 3)
    assert counted


@pytest.mark.parametrize("dtype", [BFLOAT16, "float16", "float32", "int32"], ids=str)
def test_random_predictions(dtype):
    rng = np.random.default_rng(0)

    def draw(values, rare, shape):
        if np.dtype(dtype).kind == "i":
            rare = [value for value in rare if value % 1 == 0]
        drawn = rng.choice(np.array(values, float), shape)
        if rng.random() < 0.3:
            drawn.flat[rng.integers(drawn.size)] = rng.choice(rare)
        return drawn.astype(dtype)

    for _ in range(8 if ON_JAX else 40):
        options = {"ignore_class": [None, 1, -2][rng.integers(3)]}
        weight = [None, rng.random(3) < 0.7, rng.choice([0, 2, 2, 2, 2, 2, -1], 3)][rng.integers(3)]
        rare = [-2, 5, 0.5, np.nan, np.inf]
        labels, spare = draw([0, 1], rare, (3, 2)), (1,) * rng.integers(2)
        threshold = {"threshold": [None, 0.3, -0.5][rng.integers(3)]}
        scores = draw([0, 0.3, 0.5, 0.6, 1], rare, (3, 2, *spare))
        assert_as_plain("BinaryAccuracy", options | threshold, (labels, scores, weight))
        assert_as_plain("Accuracy", options, (labels, draw([0, 1], rare, (3, 2, *spare)), weight))
        options |= {"k": 2, "from_sorted_ids": True}
        ids = draw([0, 1, 2], rare, (3, 2, 3))
        assert_as_plain("SparseTopKCategoricalAccuracy", options, (labels, ids, weight))


@pytest.mark.parametrize("one_hot", [False, True], ids=["ids", "one-hot"])
def test_an_eager_step_scans_in_pieces(one_hot, monkeypatch):
    sizes, count = [], ops.count
    monkeypatch.setattr(pieces, "SCORES_PER_PIECE", 24)
    monkeypatch.setattr(ops, "count", lambda rows: sizes.append(np.prod(rows.shape)) or count(rows))
    rng = np.random.default_rng(0)
    name = "TopKCategoricalAccuracy" if one_hot else "SparseTopKCategoricalAccuracy"
    for _ in range(3 if ON_JAX else 20):
        options, arguments = random_batch(rng, one_hot, "float32")
        assert_as_plain(name, options | {"k": 2}, arguments, compile=False)
    labels, scores = rng.integers(5, size=(3, 7)), awkward_scores(rng, (3, 7, 5), "float32")
    ours, plain = (
        module.sparse_top_k_categorical_accuracy(labels, scores, 2)
        for module in (hitrate.keras, hitrate)
    )
    np.testing.assert_array_equal(ops.to_numpy(ours), plain)
    assert max(sizes) <= 24


def test_a_loop_of_ones_own_on_a_device_is_told_of_a_bad_label():
    metric = hitrate.keras.Accuracy()
    assert float(metric([1], [1])) == 1
    assert np.isnan(float(metric([0.5], [1])))
    with pytest.raises(ValueError, match="y_true"):
        metric.result()
    with pytest.raises(ValueError, match="y_true"):
        [metric([1], [1]) for _ in range(100)]


def test_bfloat16_does_not_merge_neighbouring_classes():
    scores = np.eye(1000, dtype=BFLOAT16)[[256, 257, 998]]
    labels = np.array([257, 257, 999])
    assert float(hitrate.keras.SparseCategoricalAccuracy()(labels, scores)) == pytest.approx(1 / 3)
    one_hot = np.eye(1000, dtype=BFLOAT16)[labels]
    assert float(hitrate.keras.CategoricalAccuracy()(one_hot, scores)) == pytest.approx(1 / 3)


def test_counts_stay_exact_past_2_to_the_24():
    metric = hitrate.keras.Accuracy(dtype="bfloat16")
    update, many, one = compiled(metric), np.zeros(2**24 + 1, np.int8), np.zeros(1, np.int8)
    update(many, many)
    for _ in range(3):
        update(one, one)
        update(one, one + 1, np.ones(1, np.float32))
    assert (metric.total, metric.count) == (2**24 + 4, 2**24 + 7)
    assert keras.backend.standardize_dtype(metric.result().dtype) == "bfloat16"


def test_a_fault_lasts_until_the_reset():
    metric = hitrate.keras.SparseCategoricalAccuracy()
    metric.update_state([0, 5, -100], np.eye(3))
    metric.update_state([0, 1, 2], np.eye(3))
    with pytest.raises(ValueError, match=r"y_true .* 2 of the rows .* ignore_class"):
        metric.result()
    metric.reset_state()
    assert float(metric.result()) == 0


def test_states_merge_copy_and_save():
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(4, size=30), awkward_scores(rng, (30, 4), "float32")
    whole, part, other = (hitrate.keras.SparseTopKCategoricalAccuracy(2, "top") for _ in range(3))
    whole.update_state(labels, scores)
    part.update_state(labels[:7], scores[:7])
    other.update_state(labels[7:], scores[7:])
    part.merge_state([other])
    other.load_state_dict(json.loads(json.dumps(whole.state_dict())))
    for same in (part, other, copy.deepcopy(whole), pickle.loads(pickle.dumps(whole))):
        assert (same.name, same.k, same.total, same.count) == ("top", 2, whole.total, 30)
    with pytest.raises(ValueError, match="k=5"):
        whole.merge_state([hitrate.keras.SparseTopKCategoricalAccuracy()])


@pytest.mark.parametrize(
    ("name", "shapes", "words"),
    [
        ("CategoricalAccuracy", [(None, None), (None, 10), (None,)], None),
        ("CategoricalAccuracy", [(1, 10), (None, 10), (1,)], None),
        ("SparseCategoricalAccuracy", [(None, None), (None, 7, 10), (4, None, None)], None),
        ("SparseCategoricalAccuracy", [(4, None), (None, None)], None),
        ("BinaryAccuracy", [(None, None), (4,), ()], None),
        ("CategoricalAccuracy", [(None, 1), (None, 10)], r"\(None, 1\).*SparseCategoricalAcc"),
        ("SparseCategoricalAccuracy", [(None, 10), (None, 10)], "use CategoricalAccuracy"),
        ("SparseCategoricalAccuracy", [(None, 3), (None, 3, 9), (None, 2)], "sample_weight"),
    ],
)
def test_shapes_that_are_partly_unknown(name, shapes, words):
    *_, message = shape_error(getattr(hitrate, name)()._measure.scorer, *shapes) or [""]
    assert re.search(words or "^$", message)


def test_ids_beyond_32_bits_are_not_wrapped_around():
    metric, arguments = hitrate.keras.Accuracy(), (np.array([2**32 + 1]), np.array([1]))
    if ON_JAX:
        with pytest.raises(ValueError, match="32 bits"):
            metric(*arguments)
    else:
        assert float(metric(*arguments)) == 0


def test_an_older_keras_is_named(monkeypatch):
    monkeypatch.setattr(keras, "__version__", "3.9.2")
    with pytest.raises(ImportError, match=r"Keras 3\.10 or later, and this is 3\.9\.2"):
        runpy.run_path(hitrate.keras._backend.__file__)


@pytest.mark.parametrize(
    ("name", "labels", "options"),
    [
        ("categorical_accuracy", np.eye(4)[[[0, 3, 1]] * 4], {}),
        ("sparse_categorical_accuracy", [[0, 2, 1, 1]] * 4, {"axis": 1}),
        ("top_k_categorical_accuracy", np.eye(4)[[[0, 3, 1]] * 4], {"k": 2}),
        ("sparse_top_k_categorical_accuracy", [[0, 3, 1]] * 4, {"k": 2, "ties": "optimistic"}),
        ("binary_accuracy", np.eye(4)[[[0, 3, 1]] * 4], {"threshold": 0}),
    ],
)
def test_the_functions(name, labels, options):
    scores = awkward_scores(np.random.default_rng(1), (4, 3, 4), "float32")
    ours, plain = (getattr(m, name)(labels, scores, **options) for m in (hitrate.keras, hitrate))
    np.testing.assert_array_equal(ops.to_numpy(ours), plain)
