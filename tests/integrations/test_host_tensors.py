"""Tensors in the host's memory are read where they are."""

import subprocess
import sys

import jax
import numpy as np
import pytest
import tensorflow as tf
import torch
from support import BFLOAT16, SCORE_DTYPES, awkward_scores

import hitrate
from hitrate._inputs.arrays import as_array

LABELS = [0, 1, 1]
SCORES = np.array([[0.75, 0.25], [0.25, 0.75], [0.75, 0.25]], np.float32)


def address(framework, tensor):
    """Where the framework itself says that the values are."""
    if framework.name == "torch":
        return tensor.data_ptr()
    if framework.name == "jax":
        return tensor.unsafe_buffer_pointer()
    return torch.from_dlpack(tf.experimental.dlpack.to_dlpack(tensor)).data_ptr()


@pytest.mark.parametrize("dtype", SCORE_DTYPES, ids=str)
def test_scores_are_read_in_place(framework, dtype):
    rng = np.random.default_rng(0)
    scores, labels = awkward_scores(rng, (300, 9), dtype), rng.integers(9, size=300)
    tensor = framework.tensor(scores)
    assert as_array(tensor, "y_pred").ctypes.data == address(framework, tensor)
    np.testing.assert_array_equal(
        hitrate.sparse_top_k_categorical_accuracy(framework.tensor(labels), tensor, k=2),
        hitrate.sparse_top_k_categorical_accuracy(labels, scores, k=2),
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_slice_with_gradients_is_read_in_place_and_keeps_them(dtype):
    leaf = torch.randn(2, 5, 7, dtype=dtype, requires_grad=True)
    logits = (leaf * 2)[:, 1:].transpose(1, 2)
    array = as_array(logits, "y_pred")
    assert array.ctypes.data == logits.data_ptr()
    assert array.strides == tuple(step * logits.element_size() for step in logits.stride())
    assert hitrate.SparseCategoricalAccuracy(axis=1)(logits.argmax(1), logits) == 1
    logits.sum().backward()
    assert leaf.grad[:, 1:].eq(2).all()


def test_every_argument_may_be_bfloat16(framework):
    arguments = (np.eye(2)[LABELS], SCORES, [1, 2, 5])
    tensors = [framework.tensor(np.array(each, BFLOAT16)) for each in arguments]
    assert hitrate.CategoricalAccuracy()(*tensors) == 3 / 8
    assert hitrate.evaluate(*tensors).accuracy == 3 / 8


def test_reports_and_comparisons_take_tensors(framework):
    labels, scores = framework.tensor(LABELS), framework.tensor(SCORES)
    assert hitrate.evaluate(labels, scores).recall.tolist() == [1, 0.5]
    assert hitrate.evaluate(labels, framework.tensor([0, 1, 0])).hits == 2
    assert hitrate.evaluate(["a", "b", "b"], scores, classes=["a", "b"]).hits == 2
    assert hitrate.compare(labels, scores, 1 - scores).only_a == 2


def test_lists_of_tensors_variables_and_text():
    rows = torch.tensor(SCORES, dtype=torch.bfloat16, requires_grad=True)
    assert hitrate.SparseCategoricalAccuracy()(list(torch.tensor(LABELS)), list(rows)) == 2 / 3
    assert hitrate.BinaryAccuracy()(LABELS, list(rows[:, 1])) == 2 / 3
    assert hitrate.SparseCategoricalAccuracy()(LABELS, tf.Variable(SCORES)) == 2 / 3
    assert hitrate.evaluate(tf.constant(["a", "b"]), tf.constant(["a", "a"])).accuracy == 0.5


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: torch.tensor(SCORES).to_sparse(), "sparse"),
        (lambda: tf.sparse.from_dense(SCORES), "sparse"),
        (lambda: tf.ragged.constant([[0.5], [0.2, 0.8], []]), "ragged"),
        (lambda: torch.tensor(SCORES).to(torch.float8_e4m3fn), "float8_e4m3fn"),
        (lambda: torch.tensor(SCORES).to(torch.complex64), "complex64"),
        (lambda: torch.empty(3, 2, device="meta"), "no values"),
    ],
)
@pytest.mark.parametrize("call", [hitrate.sparse_categorical_accuracy, hitrate.evaluate])
def test_tensors_that_cannot_be_read_are_explained(call, make, words):
    with pytest.raises(TypeError, match=f"y_pred.*{words}"):
        call(LABELS, make())


@pytest.mark.parametrize("compile", [jax.jit, tf.function(autograph=False)])
def test_a_compiled_function_is_pointed_to_the_keras_metrics(compile):
    metric = hitrate.SparseCategoricalAccuracy()
    with pytest.raises(TypeError, match=r"hitrate\.keras"):
        compile(lambda scores: metric.update_state(LABELS, scores))(SCORES)


def test_importing_hitrate_imports_no_framework():
    script = "import sys, hitrate, hitrate.transformers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "jax", "tensorflow", "keras", "transformers"} & {*loaded}


def test_a_lazily_negated_bfloat16_tensor():
    torch = pytest.importorskip("torch")
    scores = torch._neg_view(torch.tensor([[1.0, 2.0]], dtype=torch.bfloat16))
    assert hitrate.SparseCategoricalAccuracy()([0], scores) == 1


def test_a_tensor_as_ignore_class():
    torch = pytest.importorskip("torch")
    assert hitrate.Accuracy(ignore_class=torch.tensor(0))([0, 1], [1, 1]) == 1


def test_a_dtensor_is_refused_with_advice_that_works(tmp_path):
    torch = pytest.importorskip("torch")
    from torch.distributed.tensor import DeviceMesh, distribute_tensor

    torch.distributed.init_process_group("gloo", (tmp_path / "s").as_uri(), rank=0, world_size=1)
    try:
        scores = distribute_tensor(torch.eye(2), DeviceMesh("cpu", [0]))
        with pytest.raises(TypeError, match="full_tensor"):
            hitrate.evaluate([0, 0], scores)
        assert hitrate.evaluate([0, 0], scores.full_tensor()).accuracy == 0.5
    finally:
        torch.distributed.destroy_process_group()


def test_a_metric_on_two_tensors_heeds_a_keras_mask_and_counts_no_refused_batch():
    metric, scores = hitrate.SparseCategoricalAccuracy(), torch.tensor(SCORES)
    metric.update_state(torch.tensor(LABELS), scores)
    with pytest.raises(ValueError, match="y_true"):
        metric.update_state(torch.tensor([0, 1, 2]), scores)
    assert (metric.total, metric.count) == (2, 3)
    scores._keras_mask = torch.tensor([True, False, False])
    metric.update_state(torch.tensor(LABELS), scores)
    assert (metric.total, metric.count) == (3, 4)
