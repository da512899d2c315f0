"""Keras 2, which lives on as tf_keras. It rewrites a metric's code with AutoGraph."""

import keras
import numpy as np
import pytest
import tf_keras

import hitrate
import hitrate.keras

# The mean of the running accuracy over these batches is 0.8.
SCORES = np.float32([[0.9, 0.1]] * 64)
LABELS = np.eye(2, dtype=np.float32)[[0] * 32 + [1] * 32]

eager_or_graph = pytest.mark.parametrize("run_eagerly", [True, False], ids=["eager", "graph"])


def logged(metric, run_eagerly, labels=LABELS):
    model = tf_keras.Sequential([tf_keras.Input((2,)), tf_keras.layers.Activation("linear")])
    model.compile(loss="mse", metrics=[metric], run_eagerly=run_eagerly)
    return model.evaluate(SCORES, labels, batch_size=8, verbose=0)[1]


@eager_or_graph
def test_a_plain_metric_is_refused_with_advice_that_works(run_eagerly):
    with pytest.raises(TypeError, match=r"tf_keras.* hitrate\.keras\.categorical_accuracy"):
        logged(hitrate.CategoricalAccuracy(), run_eagerly)
    assert logged(hitrate.keras.categorical_accuracy, run_eagerly) == 0.5


def test_a_plain_function_is_right_or_refused():
    assert logged(hitrate.categorical_accuracy, run_eagerly=True) == 0.5
    with pytest.raises(TypeError, match="tf_keras"):
        logged(hitrate.categorical_accuracy, run_eagerly=False)


def test_a_bad_label_gives_no_figure():
    with pytest.raises(ValueError, match="only zeros"):
        logged(hitrate.keras.categorical_accuracy, True, LABELS * 0)
    assert np.isnan(logged(hitrate.keras.categorical_accuracy, False, LABELS * 0))


@eager_or_graph
@pytest.mark.parametrize("module", [hitrate.keras, keras.metrics], ids=["hitrate", "keras"])
def test_a_class_for_keras_3_does_not_compile(module, run_eagerly):
    with pytest.raises(AttributeError, match="_distribute_strategy"):
        logged(module.CategoricalAccuracy(), run_eagerly)
