"""Outside the documented differences, changing the import changes no number."""

import re
import runpy

import keras
import numpy as np
import pytest
from oldest import IS_OLDEST
from support import ROOT, run_page

import hitrate
import hitrate.keras

FUNCTIONS = {
    "CategoricalAccuracy": "categorical_accuracy",
    "SparseCategoricalAccuracy": "sparse_categorical_accuracy",
    "TopKCategoricalAccuracy": "top_k_categorical_accuracy",
    "SparseTopKCategoricalAccuracy": "sparse_top_k_categorical_accuracy",
    "BinaryAccuracy": "binary_accuracy",
}
METRICS = [
    ("CategoricalAccuracy", {}),
    ("SparseCategoricalAccuracy", {}),
    ("TopKCategoricalAccuracy", {}),
    ("TopKCategoricalAccuracy", {"k": 2}),
    ("SparseTopKCategoricalAccuracy", {}),
    ("SparseTopKCategoricalAccuracy", {"k": 3, "from_sorted_ids": True}),
    ("BinaryAccuracy", {}),
    ("BinaryAccuracy", {"threshold": 0.75}),
    ("Accuracy", {}),
]


def batch(rng, name, options, rows):
    ids, scores = rng.integers(8, size=rows), rng.random((*rows, 8), np.float32)
    if name == "BinaryAccuracy":
        return ids % 2, scores[..., 0]
    if name == "Accuracy":
        return ids, scores.argmax(-1)
    if options.get("from_sorted_ids"):
        return ids, np.argsort(-scores)
    return (ids if "Sparse" in name else np.eye(8, dtype=np.float32)[ids]), scores


@pytest.mark.parametrize(("name", "options"), METRICS, ids=str)
@pytest.mark.parametrize("rows", [(40,), (8, 5)])
@pytest.mark.parametrize("module", [hitrate, hitrate.keras], ids=["plain", "keras"])
def test_metrics_made_from_keras_configs_give_its_numbers(module, rows, name, options):
    rng = np.random.default_rng(0)
    theirs = getattr(keras.metrics, name)(**options)
    ours = getattr(module, name).from_config(theirs.get_config())
    assert ours.get_config().items() >= theirs.get_config().items()
    assert getattr(module, name)().name == theirs.name
    for weights in ([None, None], [rng.random(rows), rng.random(rows)], [rng.random(rows[0])]):
        for weight in weights:
            arguments = (*batch(rng, name, options, rows), weight)
            assert float(ours(*arguments)) == pytest.approx(float(theirs(*arguments)), rel=1e-6)
        ours.reset_state()
        theirs.reset_state()
    assert float(ours.result()) == float(theirs.result()) == 0


@pytest.mark.parametrize(("name", "options"), METRICS[:-1], ids=str)
@pytest.mark.parametrize("rows", [(40,), (8, 5)])
def test_functions_give_keras_arrays(rows, name, options):
    arguments = (*batch(np.random.default_rng(0), name, options, rows), *options.values())
    theirs = keras.ops.convert_to_numpy(getattr(keras.metrics, FUNCTIONS[name])(*arguments))
    ours = getattr(hitrate, FUNCTIONS[name])(*arguments).numpy()
    np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("k", [1, 3])
def test_optimistic_ties_are_those_of_keras(k):
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(8, size=200), rng.integers(3, size=(200, 8)).astype(np.float32)
    theirs = keras.metrics.sparse_top_k_categorical_accuracy(labels, scores, k)
    ours = hitrate.sparse_top_k_categorical_accuracy(labels, scores, k, ties="optimistic")
    np.testing.assert_array_equal(ours, keras.ops.convert_to_numpy(theirs))


@pytest.mark.skipif(keras.backend.backend() != "torch", reason="It loads PyTorch, so it runs once.")
def test_the_documented_effect_of_bfloat16_ties():
    measured = runpy.run_path(ROOT / "examples" / "bfloat16_ties.py")["top_1_accuracies"]()
    page = (ROOT / "docs" / "keras-differences.md").read_text()
    documented = [float(percent) / 100 for percent in re.findall(r"([\d.]+)% \|", page)]
    *ours, theirs = measured.values()
    assert theirs == pytest.approx(ours[-1])
    # Another CPU may round a few logits the other way.
    assert ours == pytest.approx(documented, abs=0.005)


@pytest.mark.skipif(IS_OLDEST, reason="The page gives the newest Keras's own numbers.")
def test_the_differences_page():
    assert run_page("keras-differences.md")["keras"] is keras
