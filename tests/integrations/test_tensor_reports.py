"""Samples, groups, comparisons and rankings of tensors are those of arrays, wherever they lie."""

import numpy as np
import pytest
from support import BFLOAT16, assert_close

import hitrate

RNG = np.random.default_rng(0)
LABELS = RNG.integers(5, size=(8, 6))
A = (RNG.normal(size=(8, 6, 5)) + 2 * np.eye(5)[LABELS]).astype(np.float32)
B = (A + RNG.normal(size=A.shape)).astype(BFLOAT16)
C = (A + RNG.normal(size=A.shape) * 3).astype(np.float64)
WEIGHTS, SITES, PATIENTS = RNG.random(8), np.arange(8) % 2, np.arange(8) // 2
MASK = np.arange(6) < RNG.integers(1, 7, (8, 1))

with_or_without_loss = pytest.mark.parametrize("scores", ["logits", None])


@pytest.fixture(params=["framework", "gpu"], ids=["host", "device"])
def tensor(request, framework):
    return request.getfixturevalue(request.param).tensor


def assert_same(found, expected):
    assert_close(found.to_dict(), expected.to_dict())


@with_or_without_loss
def test_groups_and_clusters(tensor, scores):
    found, expected = (
        hitrate.evaluate(
            *map(form, (LABELS, B, WEIGHTS)), scores=scores, by=form(SITES), cluster=form(PATIENTS)
        )
        for form in (tensor, np.asarray)
    )
    assert_same(found, expected)
    assert_same(found.groups[1], expected.groups[1])


@with_or_without_loss
def test_per_row(tensor, scores):
    found, expected = (
        hitrate.per_row(form(LABELS), form(B), scores=scores, k=2, ignore_class=3)
        for form in (tensor, np.asarray)
    )
    for name in ("prediction", "hit", *(("confidence", "loss") if scores else ())):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), 2e-6, 2e-6)


def test_one_logit_for_each_row(tensor):
    labels, options = LABELS % 2, {"scores": "logits", "threshold": 0}
    found, expected = (
        hitrate.compare(*map(form, (labels, A[..., 0], B[..., 0])), **options)
        for form in (tensor, np.asarray)
    )
    assert_same(found, expected)


@with_or_without_loss
@pytest.mark.parametrize(
    "labels", [LABELS, np.eye(5)[LABELS], None], ids=["ids", "one-hot", "none"]
)
def test_models_of_different_dtypes(tensor, labels, scores):
    for a, b in ((A, B), (B, C)):
        expected = hitrate.compare(labels, a, b, scores=scores)
        assert_same(hitrate.compare(*map(tensor, (labels, a, b)), scores=scores), expected)


@with_or_without_loss
def test_a_tensor_against_an_array(tensor, scores):
    options = {"scores": scores, "sample_weight": WEIGHTS, "cluster": PATIENTS}
    expected = hitrate.compare(LABELS, A, B, **options)
    assert_same(hitrate.compare(LABELS, tensor(A), B, **options), expected)
    assert_same(hitrate.compare(LABELS, A, tensor(B), **options), expected)


def test_models_with_different_numbers_of_classes(tensor):
    wider = np.concatenate([A, A], -1)
    with pytest.raises(ValueError, match="pred_b") as expected:
        hitrate.compare(LABELS, A, wider, scores="logits")
    with pytest.raises(ValueError, match="pred_b") as found:
        hitrate.compare(LABELS, tensor(A), tensor(wider), scores="logits")
    assert str(found.value) == str(expected.value)


@with_or_without_loss
@pytest.mark.parametrize("labels", [LABELS, None], ids=["ids", "none"])
def test_keras_masks(tensor, labels, scores):
    a, b = tensor(A), tensor(B)
    a._keras_mask = b._keras_mask = tensor(MASK)
    expected = hitrate.compare(labels, A, B, sample_weight=MASK, scores=scores)
    assert_same(hitrate.compare(labels, a, b, scores=scores), expected)
    expected = hitrate.evaluate(LABELS, A, MASK, scores=scores, by=SITES)
    assert_same(hitrate.evaluate(LABELS, a, scores=scores, by=SITES), expected)


@with_or_without_loss
def test_a_keras_mask_on_one_model_is_refused(tensor, scores):
    a = tensor(A)
    a._keras_mask = tensor(MASK)
    for b in (tensor(B), B):
        with pytest.raises(ValueError, match="row"):
            hitrate.compare(LABELS, a, b, scores=scores)


@with_or_without_loss
def test_rank(tensor, scores):
    found, expected = (
        hitrate.rank(form(LABELS), {"a": form(A), "b": form(B), "c": C}, scores=scores)
        for form in (tensor, np.asarray)
    )
    assert_same(found, expected)


@with_or_without_loss
def test_sequences_of_unequal_length(tensor, scores):
    labels, a, b = ([row[kept] for row, kept in zip(x, MASK, strict=True)] for x in (LABELS, A, B))
    labels, a, b = ([tensor(row) for row in rows] for rows in (labels, a, b))
    found = hitrate.evaluate(labels, a, scores=scores, by=SITES)
    expected = hitrate.evaluate(LABELS, A, MASK, scores=scores, by=SITES)
    for name in ("count", "accuracy", "exact_match", "loss", "ece", "worst_group"):
        assert_close(getattr(found, name), getattr(expected, name))
    assert_close(list(found.interval()), list(expected.interval()))
    found = hitrate.compare(labels, a, b, scores=scores)
    expected = hitrate.compare(LABELS, A, B, sample_weight=MASK, scores=scores)
    for name in ("difference", "p_value", "agreement", "kl"):
        assert_close(getattr(found, name), getattr(expected, name))
