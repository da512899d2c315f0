"""The loss of tensors, on the host and through the scan for GPUs, against float64 arithmetic."""

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, softmax
from support import BFLOAT16, assert_close, random_batch

import hitrate
from hitrate._inputs.frameworks import load_framework
from hitrate._scoring.tensors import device, distributions, pieces

FLOAT_DTYPES = [BFLOAT16, "float16", "float32", "float64"]


@pytest.fixture(params=["float64", "float32"])
def any_gpu(request, gpu, monkeypatch):
    """A device with float64, and one without."""
    monkeypatch.setattr(gpu.ops, "widest_float", lambda: request.param)
    device._compiled.cache_clear()
    yield gpu
    device._compiled.cache_clear()


def hard_logits(rng, classes):
    """Rows that are ordinary, huge, tiny, far from 0, tied, sure of one class, and masked."""
    normal = rng.normal(size=(11, classes))
    rows = [normal[0] * 3, normal[1] * 1e4, normal[2] * 1e-4, normal[3] + 1000, normal[4] * 0]
    rows += [np.where(np.arange(classes) == 1, lead, normal[5] * 0) for lead in (0.3, 12.4, 17, 40)]
    rows += [np.where(np.arange(classes) % 2, normal[6], mask) for mask in (-np.inf, -6e4)]
    return np.array(rows)


def assert_within_tolerance(found, expected, tolerance=1e-6):
    assert (np.isinf(found) == np.isinf(expected)).all()
    found, expected = (np.nan_to_num(each, posinf=0) for each in (found, expected))
    assert (abs(found - expected) <= tolerance * np.maximum(1, expected)).all()


@pytest.mark.parametrize("dtype", FLOAT_DTYPES[:3], ids=str)
@pytest.mark.parametrize("classes", [2, 1000, 262_144])
def test_each_rows_loss(any_gpu, classes, dtype):
    logits = hard_logits(np.random.default_rng(classes), classes).astype(dtype)
    logs = log_softmax(logits.astype(np.float64), -1)
    for label in (0, 1):
        labels = np.full(len(logits), label)
        rows = hitrate.per_row(labels, any_gpu.tensor(logits), scores="logits")
        assert_within_tolerance(rows.loss, -logs[:, label])
        np.testing.assert_allclose(rows.confidence, np.exp(logs.max(-1)), rtol=2e-6)


def test_float64_scores_keep_their_precision(gpu):
    logits, labels = hard_logits(np.random.default_rng(0), 1000), np.ones(11, int)
    found = hitrate.per_row(labels, gpu.tensor(logits), scores="logits").loss
    assert_within_tolerance(found, -log_softmax(logits, -1)[:, 1], 1e-12)


def test_rows_without_a_softmax_give_nan(gpu):
    inf, nan = np.inf, np.nan
    logits = np.float32([[0, nan, 1], [inf, 0, 1], [0, inf, inf], [-inf] * 3, [0, -inf, 0]])
    rows = hitrate.per_row([0] * 5, gpu.tensor(logits), scores="logits")
    np.testing.assert_allclose(rows.loss, [nan, nan, nan, nan, np.log(2)])
    for row in logits[:4, None]:
        for pair in ((row, logits[4:]), (logits[4:], row)):
            comparison = hitrate.compare(None, *map(gpu.tensor, pair), scores="logits", axis=-1)
            assert np.isnan(comparison.kl)


def outcome(call, *arguments, **options):
    try:
        return call(*arguments, **options).to_dict()
    except (TypeError, ValueError) as error:
        return type(error), str(error), error.row


def assert_as_on_the_host(framework, call, *arguments, **options):
    expected = outcome(call, *arguments, **options)
    assert_close(outcome(call, *map(framework.tensor, arguments), **options), expected)
    return expected


@pytest.mark.parametrize("dtype", [*FLOAT_DTYPES, "int8"], ids=str)
@pytest.mark.parametrize("one_hot", [False, True], ids=["ids", "one-hot"])
def test_random_batches(gpu, one_hot, dtype, monkeypatch):
    rng = np.random.default_rng([one_hot, *np.dtype(dtype).name.encode()])
    counted = 0
    for trial in range(4 if gpu.name == "jax" else 20):
        monkeypatch.setattr(pieces, "SCORES_PER_PIECE", int(rng.choice([200, 10**6])))
        options, (y_true, awkward, weight) = random_batch(rng, one_hot, "float32")
        options |= {"scores": ("logits", "probabilities")[trial % 2], "k": (1, 2), "bins": 7}
        options["clip"] = [None, 1e-3][rng.integers(2)]
        scores = np.where(awkward == -np.inf, -30, rng.normal(size=awkward.shape) * 3)
        if trial % 2:
            scores = softmax(scores, options["axis"])
        arguments = y_true, scores.astype(dtype), weight
        counted += isinstance(
            assert_as_on_the_host(gpu, hitrate.evaluate, *arguments, **options), dict
        )
    assert counted


def test_a_confidence_on_an_edge_is_in_the_lower_bin(any_gpu):
    logits = any_gpu.tensor(np.zeros((3, 5), np.float32))
    report = hitrate.evaluate([0, 1, 2], logits, scores="logits", bins=5)
    assert report.calibration.count.tolist() == [3, 0, 0, 0, 0]


@pytest.mark.parametrize("bad", [[0.5, 0.7, -0.2], [0.5, 0.3, 0.1], [2, 3, 4], [np.inf, 0, 0]])
def test_rows_that_are_not_probabilities(gpu, bad, monkeypatch):
    monkeypatch.setattr(distributions, "_VALUES_PER_COPY", 6)
    scores, labels = np.full((3, 4, 3), 1 / 3, np.float32), np.full((3, 4), 2)
    scores[0, 1] = np.nan
    scores[0, 2] = scores[1, 3] = scores[2, 0] = np.float32(bad) * 1.001
    labels[0, 2] = -1
    options = {"scores": "probabilities", "ignore_class": -1}
    assert assert_as_on_the_host(gpu, hitrate.evaluate, labels, scores, **options)[2] == (1, 3)
    assert max(gpu.copied) < scores.size * 3
    good = np.full_like(scores, 1 / 3)
    assert (
        "pred_b" in assert_as_on_the_host(gpu, hitrate.compare, labels, good, scores, **options)[1]
    )
    report = assert_as_on_the_host(gpu, hitrate.evaluate, labels, scores, [1, 0, 0], **options)
    assert isinstance(report, dict)


@pytest.mark.parametrize("total", [1, 0.9925, 0.991, 1.015, 0.97, 1.5, 2.5])
@pytest.mark.parametrize("scale", ["logits", "probabilities"])
def test_the_core_decides_what_rounding_explains(gpu, scale, total):
    exact = softmax(np.random.default_rng(0).normal(size=(20, 50)), -1) * total
    for scores in (exact.astype(np.float32), exact.astype(BFLOAT16), exact.round(2)):
        assert_as_on_the_host(gpu, hitrate.evaluate, np.arange(20), scores, scores=scale)


def test_a_double_softmax_is_refused(gpu):
    scores = gpu.tensor(softmax(np.random.default_rng(0).normal(size=(20, 5)), -1))
    with pytest.raises(ValueError, match="probabilities and not logits"):
        hitrate.evaluate([0] * 20, scores, scores="logits")


@pytest.mark.parametrize("soft", [[0.1, 0.8, 0.1], [0, 0.5, 0], [0, 1, 0.5], [0, 1, -1]], ids=str)
def test_soft_labels_are_refused(gpu, soft):
    labels, logits = np.float32([[1, 0, 0], soft]), np.float32([[1.5, 2, -3]] * 2)
    refusal = assert_as_on_the_host(gpu, hitrate.evaluate, labels, logits, scores="logits")
    assert refusal[2] == (1,)
    assert outcome(hitrate.evaluate, labels, gpu.tensor(logits), scores="logits") == refusal
    for weight, ignored in (([1, 0], None), (None, 1)):
        options = {"scores": "logits", "ignore_class": ignored}
        assert_as_on_the_host(gpu, hitrate.evaluate, labels, logits, weight, **options)


def divergences(a, b):
    a, b = (log_softmax(each.astype(np.float64), -1) for each in (a, b))
    return (np.exp(a) * np.subtract(a, b, where=np.exp(a) > 0, out=np.zeros_like(a))).sum(-1)


@pytest.mark.parametrize("classes", [2, 50_257])
@pytest.mark.parametrize("offset", [0, -100])
def test_a_small_divergence(any_gpu, classes, offset):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(1, classes)) * (3 if classes > 2 else 1)
    for noise in (5e-4, 5e-3, 1, 50):
        a = (logits + offset).astype(np.float32)
        b = (logits + rng.normal(size=logits.shape) * noise + 7).astype(np.float32)
        found = hitrate.compare(None, any_gpu.tensor(a), any_gpu.tensor(b), scores="logits").kl
        assert found == pytest.approx(divergences(a, b)[0], rel=0.01 if noise < 1 else 1e-5)
    assert hitrate.compare(None, any_gpu.tensor(a), any_gpu.tensor(a), scores="logits").kl == 0


def test_a_small_divergence_of_probabilities(any_gpu):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4, 1000)) * 3
    a, b = (softmax(logits + rng.normal(size=(4, 1000)) * 3e-3, -1).astype("f4") for _ in "ab")
    found = hitrate.compare(None, any_gpu.tensor(a), any_gpu.tensor(b), scores="probabilities").kl
    assert found == pytest.approx(divergences(np.log(a), np.log(b)).mean(), rel=0.01)


@pytest.mark.parametrize("masked_in_a", [-np.inf, np.finfo(np.float32).min, -200, 0])
@pytest.mark.parametrize("masked_in_b", [-np.inf, -1e9, 0])
def test_divergences_under_masks(gpu, masked_in_a, masked_in_b):
    a, b = np.float32([[1.5, -2, masked_in_a]]), np.float32([[2.5, -1, masked_in_b]])
    assert_as_on_the_host(gpu, hitrate.compare, None, a, b, scores="logits")
    a, b = softmax(a, -1), softmax(b, -1)
    assert_as_on_the_host(gpu, hitrate.compare, None, a, b, scores="probabilities")


def test_only_a_few_numbers_for_each_row_come_back(gpu, monkeypatch):
    monkeypatch.setattr(pieces, "SCORES_PER_PIECE", 80_000)
    sizes, exp = [], gpu.ops.exp
    monkeypatch.setattr(gpu.ops, "exp", lambda x: sizes.append(np.prod(x.shape)) or exp(x))
    rng = np.random.default_rng(0)
    a, b = (gpu.tensor(rng.normal(size=(3, 25, 1000))) for _ in "ab")
    hitrate.compare(rng.integers(1000, size=(3, 25)), a, b, scores="logits")
    assert sum(gpu.copied) < 3 * 25 * 20
    assert max(sizes) <= 20_000


@pytest.mark.parametrize("on_host", [True, False], ids=["host", "device"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_cross_entropy_of_logits_that_require_grad(dtype, on_host, monkeypatch):
    monkeypatch.setattr(load_framework("torch"), "on_host", lambda tensor: on_host)
    torch.manual_seed(0)
    leaf, tokens = (
        torch.randn(4, 9, 300, dtype=dtype, requires_grad=True),
        torch.randint(300, (4, 9)),
    )
    tokens[2, 5:] = -100
    logits, tokens = (leaf * 4)[:, :-1].transpose(1, 2), tokens[:, 1:]
    options = {"scores": "logits", "axis": 1, "ignore_class": -100}
    losses = torch.nn.functional.cross_entropy(logits.double(), tokens, reduction="none").detach()
    found = hitrate.per_row(tokens, logits, **options).loss
    assert (np.isnan(found) == (tokens == -100).numpy()).all()
    assert_within_tolerance(found, losses.numpy())
    mean = torch.nn.functional.cross_entropy(logits.float(), tokens).item()
    assert hitrate.evaluate(tokens, logits, **options).loss == pytest.approx(mean, rel=2e-6)
    logits.sum().backward()
    assert leaf.grad[:, :-1].eq(4).all()
