"""`hitrate.keras` in real models, on the back end of KERAS_BACKEND."""

import contextlib
import runpy
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from oldest import THEIRS, unless_keras_fails_too
from support import ROOT, run_page

import hitrate
import hitrate.keras
from hitrate.keras._backend import ops

BACKEND = keras.backend.backend()
SAVED_MODELS = sorted(Path(__file__).parent.glob("saved/*.keras"))
RNG = np.random.default_rng(0)
X = RNG.normal(size=(50, 4)).astype("float32")
IDS = (X + RNG.normal(size=X.shape)).argmax(1)
ONE_HOT = np.eye(4, dtype="float32")[IDS]
WEIGHTS = RNG.choice([0, 0.5, 3], 50).astype("float32")


def classifier(loss="categorical_crossentropy", dtype=None, **options):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(4, "softmax", dtype=dtype)])
    model.compile(keras.optimizers.SGD(0.5), loss, **options)
    return model


def evaluate(model, *data, **options):
    return model.evaluate(*data, batch_size=16, verbose=0, return_dict=True, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"jit_compile": True}, {"run_eagerly": True}, {"steps_per_execution": 3}],
    ids=str,
)
@unless_keras_fails_too
def test_fit_logs_what_keras_would(options):
    model = classifier(
        metrics=[hitrate.keras.CategoricalAccuracy(), keras.metrics.CategoricalAccuracy("theirs")],
        weighted_metrics=[hitrate.keras.TopKCategoricalAccuracy(2)],
        **options,
    )
    validation = (X, ONE_HOT, WEIGHTS)
    logs = model.fit(X, ONE_HOT, 16, epochs=2, validation_data=validation, verbose=0).history
    assert logs["categorical_accuracy"] == pytest.approx(logs["theirs"])
    assert logs["val_categorical_accuracy"] == pytest.approx(logs["val_theirs"])
    top_2 = hitrate.TopKCategoricalAccuracy(2)(ONE_HOT, model(X), WEIGHTS)
    assert logs["val_top_k_categorical_accuracy"][-1] == pytest.approx(top_2)


def test_the_six_follow_their_outputs():
    inputs = keras.Input((4,))
    scores = keras.layers.Dense(4, "softmax")(inputs)
    outputs = {
        "CategoricalAccuracy": (ONE_HOT, scores),
        "SparseCategoricalAccuracy": (IDS, scores),
        "TopKCategoricalAccuracy": (ONE_HOT, keras.layers.Dense(4)(inputs)),
        "SparseTopKCategoricalAccuracy": (IDS[:, None], keras.layers.Dense(9)(inputs)),
        "BinaryAccuracy": (IDS % 2, keras.layers.Dense(1, "sigmoid")(inputs)),
        "Accuracy": (IDS, keras.ops.cast(keras.ops.argmax(scores, -1), "float32")),
    }
    labels = {name: y_true for name, (y_true, _) in outputs.items()}
    model = keras.Model(
        inputs, {n: keras.layers.Identity(name=n)(y) for n, (_, y) in outputs.items()}
    )
    model.compile(
        loss={"CategoricalAccuracy": "categorical_crossentropy"},
        metrics={name: getattr(hitrate.keras, name)() for name in outputs},
        jit_compile=BACKEND != "torch",
    )
    logs = model.fit(X, labels, validation_data=(X, labels), verbose=0).history
    for name, y_pred in model(X).items():
        plain = getattr(hitrate, name)()
        assert logs[f"val_{name}_{plain.name}"] == [pytest.approx(plain(labels[name], y_pred))]


@pytest.mark.parametrize(
    ("jit_compile", "weight_columns"), [("auto", 1), (BACKEND != "torch", 1), ("auto", 4)]
)
@unless_keras_fails_too
def test_masks_leave_out_padding(jit_compile, weight_columns):
    tokens = np.array([[1, 2, 3, 1], [2, 0, 0, 0], [3, 3, 0, 0]])
    labels = np.array([[1, 2, 0, 0], [2, 0, 0, 0], [3, 1, 0, 0]])
    weights = np.array([1, 4, 2], "float32")
    model = keras.Sequential([keras.layers.Embedding(4, 4, mask_zero=True, weights=np.eye(4))])
    model.compile(
        loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=[hitrate.keras.SparseCategoricalAccuracy("plain")],
        weighted_metrics=[hitrate.keras.SparseCategoricalAccuracy("weighted")],
        jit_compile=jit_compile,
    )
    logs = evaluate(model, tokens, labels, sample_weight=weights[:, None].repeat(weight_columns, 1))
    assert (logs["plain"], logs["weighted"]) == pytest.approx((4 / 7, 8 / 12))

    scores = model(tokens)
    assert hitrate.SparseCategoricalAccuracy()(np.where(tokens, labels, -100), scores) == 4 / 7
    assert hitrate.SparseCategoricalAccuracy()(labels, scores, weights) == 8 / 12
    assert hitrate.evaluate(labels, scores).accuracy == 4 / 7
    assert hitrate.compare(labels, scores, scores).count == 7
    assert (np.isnan(hitrate.sparse_categorical_accuracy(labels, scores)) == (tokens == 0)).all()


def test_sequences_of_unknown_length():
    batches = [(X[:n, None].repeat(n, 1), IDS[:n, None].repeat(n, 1)) for n in (3, 5, 1, 4)]
    model = keras.Sequential([keras.Input((None, 4)), keras.layers.Softmax()])
    metric = hitrate.keras.SparseTopKCategoricalAccuracy(2)
    model.compile(loss="sparse_categorical_crossentropy", metrics=[metric])
    plain = hitrate.SparseTopKCategoricalAccuracy(2)
    for scores, labels in batches:
        plain.update_state(labels, scores)
    logs = model.evaluate((batch for batch in batches), steps=4, verbose=0, return_dict=True)
    assert logs[metric.name] == pytest.approx(plain.result())


@unless_keras_fails_too
def test_a_step_of_ones_own_compiles_whole():
    options = {} if hitrate.keras is THEIRS else {"ignore_class": 3}
    metric = hitrate.keras.SparseTopKCategoricalAccuracy(2, **options)
    if BACKEND == "tensorflow":
        import tensorflow as tf

        step = tf.function(metric, reduce_retracing=True)
    elif BACKEND == "torch":
        import torch

        step = torch.compile(metric.__call__, fullgraph=True, backend="eager")
    else:
        import jax

        def step(*batch):
            (sums,) = jax.jit(metric.stateless_update_state)([metric.variables[0].value], *batch)
            metric.variables[0].assign(sums)

    for rows in (slice(0, 8), slice(8, 20), slice(20, 50)):
        step(*(keras.ops.convert_to_tensor(each[rows]) for each in (IDS, X, WEIGHTS)))
    plain = hitrate.SparseTopKCategoricalAccuracy(2, ignore_class=3)
    assert float(metric.result()) == pytest.approx(plain(IDS, X, WEIGHTS))


@unless_keras_fails_too
def test_replicas_add_up(tmp_path):
    script = Path(__file__).with_name("two_replicas.py")
    command = [sys.executable, script, tmp_path / hitrate.keras.__name__, hitrate.keras.__name__]
    printed = subprocess.check_output(command, text=True, timeout=300)
    assert float(printed.split()[-1]) == pytest.approx(5 / 8)


def test_mixed_precision():
    metric = hitrate.keras.TopKCategoricalAccuracy(2)
    model = classifier(dtype="mixed_bfloat16", metrics=[metric])
    expected = hitrate.TopKCategoricalAccuracy(2)(ONE_HOT, model.predict(X, 16, verbose=0))
    assert evaluate(model, X, ONE_HOT)[metric.name] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["hits", "categorical_accuracy"])
@unless_keras_fails_too
def test_callbacks_know_that_more_is_better(name, tmp_path):
    model = classifier(metrics=[hitrate.keras.CategoricalAccuracy(name)])
    stopping = keras.callbacks.EarlyStopping(f"val_{name}", patience=2)
    saving = keras.callbacks.ModelCheckpoint(
        tmp_path / "best.keras", f"val_{name}", save_best_only=True
    )
    logs = model.fit(
        X, ONE_HOT, epochs=99, validation_data=(X, ONE_HOT), callbacks=[stopping, saving], verbose=0
    ).history[f"val_{name}"]
    assert len(logs) < 99
    assert stopping.best == saving.best == max(logs) > logs[0]
    best = keras.saving.load_model(tmp_path / "best.keras")
    assert evaluate(best, X, ONE_HOT)[name] == pytest.approx(max(logs))


def test_a_string_identifier_is_compiled_and_saved(tmp_path):
    model = classifier(metrics=["hitrate>CategoricalAccuracy"])
    model.fit(X, ONE_HOT, verbose=0)
    model.save(tmp_path / "model.keras")
    expected = hitrate.CategoricalAccuracy()(ONE_HOT, model(X))
    for each in (model, keras.saving.load_model(tmp_path / "model.keras")):
        assert evaluate(each, X, ONE_HOT)["categorical_accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize("path", SAVED_MODELS, ids=lambda p: p.name)
def test_models_saved_by_each_release_load(path):
    """Each passes three inputs on to its outputs, which have the six metrics. Never edit one."""
    scores = np.array([[0.5, 0.5, 0], [0, 0.25, 0.75], [0.25, 0.5, 0.25], [1, 0, 0]], "float32")
    ids = np.array([1, 2, 0, -1])
    one_hot = (ids[:, None] == np.arange(3)).astype("float32")
    logs = evaluate(
        keras.saving.load_model(path), [scores, scores, one_hot], [one_hot, ids, one_hot[::-1]]
    )
    assert {name: value for name, value in logs.items() if "loss" not in name} == pytest.approx(
        {
            "one_hot_categorical_accuracy": 1 / 3,
            "one_hot_top_1": 2 / 3,
            "ids_sparse_categorical_accuracy": 1 / 3,
            "ids_top_2": 1,
            "elements_binary_accuracy": 1 / 2,
            "elements_accuracy": 2 / 3,
        }
    )


@pytest.mark.parametrize("method", ["fit", "evaluate"])
def test_a_bad_label_stops_the_run(method):
    model = classifier(
        metrics=[hitrate.keras.CategoricalAccuracy()], jit_compile=BACKEND != "torch"
    )
    labels = ONE_HOT.copy()
    labels[40] = 0
    with pytest.raises(ValueError, match="ignore_class=-1"):
        getattr(model, method)(X, labels, verbose=0)
    assert evaluate(model, X, ONE_HOT)["categorical_accuracy"] > 0


@pytest.mark.skipif(BACKEND != "torch", reason="The others compile their steps.")
def test_eager_steps_on_a_device_do_not_wait_for_it(monkeypatch):
    reads, to_numpy = [], ops.to_numpy
    monkeypatch.setattr(ops, "on_host", lambda tensor: False)
    monkeypatch.setattr(ops, "to_numpy", lambda tensor: reads.append(1) or to_numpy(tensor))
    model = classifier(metrics=[hitrate.keras.CategoricalAccuracy()])
    model.fit(X, ONE_HOT, batch_size=5, epochs=2, verbose=0)
    assert len(reads) == 2 * 2  # After each epoch's first step, and at its end.

    labels, logged = ONE_HOT.copy(), []
    labels[40] = 0
    watching = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: logged.append(logs["categorical_accuracy"])
    )
    with pytest.raises(ValueError, match="ignore_class=-1"):
        model.fit(X, labels, batch_size=5, shuffle=False, callbacks=[watching], verbose=0)
    assert np.isnan(logged).tolist() == [False] * 8 + [True] * 2


def test_a_bad_label_gives_no_number_from_a_single_step():
    model = classifier(metrics=[hitrate.keras.CategoricalAccuracy()])
    if BACKEND == "torch":  # Its steps are eager by default.
        with pytest.raises(ValueError, match="only zeros"):
            model.train_on_batch(X, ONE_HOT * 0)
    else:
        assert np.isnan(model.train_on_batch(X, ONE_HOT * 0)[1])


def test_the_wrong_metric_names_the_right_one():
    model = classifier(
        "sparse_categorical_crossentropy", metrics=[hitrate.keras.CategoricalAccuracy()]
    )
    with pytest.raises(ValueError, match="use SparseCategoricalAccuracy"):
        model.fit(X, IDS, verbose=0)


@pytest.mark.parametrize("run_eagerly", [False, True])
@pytest.mark.parametrize(
    "plain", [hitrate.CategoricalAccuracy(), hitrate.CategoricalAccuracy], ids=["instance", "class"]
)
def test_a_plain_metric_is_refused(plain, run_eagerly):
    with pytest.raises(TypeError, match=r"hitrate\.keras"):
        classifier(metrics=[plain], run_eagerly=run_eagerly).fit(X, ONE_HOT, verbose=0)


@pytest.mark.parametrize("run_eagerly", [False, True])
def test_a_plain_function_is_right_or_refused(run_eagerly):
    metrics = [hitrate.categorical_accuracy, hitrate.keras.CategoricalAccuracy("exact")]
    model = classifier(metrics=metrics, run_eagerly=run_eagerly)
    try:
        logs = model.evaluate(X, ONE_HOT, verbose=0, return_dict=True)
    except TypeError as error:
        assert "hitrate.keras" in str(error)  # noqa: PT017
    else:
        assert logs["categorical_accuracy"] == pytest.approx(logs["exact"])


@pytest.mark.parametrize("options", [{}, {"jit_compile": True}, {"run_eagerly": True}], ids=str)
@unless_keras_fails_too
def test_one_import_serves_classes_functions_and_compile(options, tmp_path):
    from hitrate import keras as ours

    metrics = [ours.metrics.categorical_accuracy, ours.metrics.CategoricalAccuracy("exact")]
    classifier(metrics=metrics, **options).save(tmp_path / "model.keras")
    logs = evaluate(keras.saving.load_model(tmp_path / "model.keras"), X, ONE_HOT)
    assert logs["categorical_accuracy"] == pytest.approx(logs["exact"])


def test_a_function_gives_no_figure_for_a_bad_label():
    model = classifier("mse", metrics=[hitrate.keras.categorical_accuracy])
    with contextlib.suppress(hitrate.InputError):  # An eager step raises.
        assert np.isnan(evaluate(model, X, ONE_HOT * WEIGHTS[:, None])["categorical_accuracy"])
    with pytest.raises(ValueError, match=r"y_true .* 1 of the rows"):
        hitrate.keras.sparse_categorical_accuracy([0, 7], np.eye(2))


def test_the_reuters_example_on_made_up_newswires(capsys):
    rng = np.random.default_rng(0)

    def newswires(count):
        topics = rng.zipf(1.5, count) % 46
        return [
            [*rng.integers(10_000, size=9), *range(t * 30, t * 30 + 30)] for t in topics
        ], topics

    keras.utils.set_random_seed(0)
    example = runpy.run_path(ROOT / "examples" / "reuters.py")
    topics = keras.datasets.reuters.get_label_names()
    report = example["train_and_report"](newswires(2500), newswires(300), topics)
    assert "val_categorical_accuracy" in capsys.readouterr().out
    assert (report.count, len(report.recall)) == (300, 46)
    assert report.accuracy > 0.6


def test_the_keras_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "val_sparse_categorical_accuracy" in run_page("keras.md")["history"].history
