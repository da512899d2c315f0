"""The loss, the Brier score, the calibration and KL, against float64 arithmetic."""

import json
import math

import ml_dtypes
import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax
from scipy.stats import entropy
from sklearn import metrics

import hitrate
from hitrate import Evaluator, InputError, compare, evaluate, per_row

FLOATS = [np.float64, np.float32, np.float16, ml_dtypes.bfloat16]


def logits_and_labels(seed, shape, classes, dtype=np.float32, spread=3):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=shape)
    logits = spread * random.normal(size=(*shape, classes))
    np.put_along_axis(logits, labels[..., None], 2 * spread * random.random((*shape, 1)), -1)
    return logits.astype(dtype), labels


def true_losses(labels, logits):
    logs = log_softmax(logits.astype(np.float64), axis=-1)
    return -np.take_along_axis(logs, labels[..., None], -1)[..., 0]


def true_kl(a, b):
    a, b = (log_softmax(each.astype(np.float64), axis=-1) for each in (a, b))
    return (np.exp(a) * (a - b)).sum(-1)


def layouts(scores):
    """The same rows, each with its class axis."""
    yield scores, -1
    yield np.asfortranarray(scores), -1
    yield np.ascontiguousarray(np.moveaxis(scores, -1, 1)), 1
    yield np.repeat(scores, 2, -1)[..., ::2], -1


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [2, 3, 10, 65, 1000, 50_257, 262_144])
def test_each_rows_loss_is_that_of_float64(classes, dtype):
    shape = (2, max(1, min(70, 100_000 // classes)))
    logits, labels = logits_and_labels(classes, shape, classes, dtype)
    expected, tolerance = true_losses(labels, logits), 1e-12 if dtype is np.float64 else 1e-6
    confidence = softmax(logits.astype(np.float64), axis=-1).max(-1)
    for scores, axis in layouts(logits):
        rows = per_row(labels, scores, axis=axis, scores="logits")
        assert (abs(rows.loss - expected) <= tolerance * np.maximum(1, expected)).all()
        assert rows.confidence == pytest.approx(confidence, abs=2 * tolerance)
        assert (rows.prediction == logits.astype(np.float64).argmax(-1)).all()


@pytest.mark.parametrize("classes", [2, 7, 300])
@pytest.mark.parametrize("kind", ["huge", "shifted", "tiny", "masked", "tied"])
def test_awkward_logits_keep_the_tolerance(kind, classes):
    logits, labels = logits_and_labels(1, (90,), classes)
    masked = np.where(np.arange(classes) == (labels[:, None] + 1) % classes, -np.inf, logits)
    logits = {
        "huge": logits * 1e37,
        "shifted": logits + 1e5,
        "tiny": logits * 1e-40,
        "masked": masked,
        "tied": logits.round() // 4 - 5,
    }[kind].astype(np.float32)
    expected, found = true_losses(labels, logits), per_row(labels, logits, scores="logits").loss
    assert (abs(found - expected) <= 1e-6 * np.maximum(1, expected)).all()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("scale", ["logits", "probabilities"])
def test_the_figures_are_scikit_learns(scale, classes, weighted):
    logits, labels = logits_and_labels(2, (5000,), classes, np.float64, spread=1.5)
    chances = softmax(logits, axis=-1)
    weights = np.random.default_rng(0).exponential(size=5000) if weighted else None
    report = evaluate(labels, logits if scale == "logits" else chances, weights, scores=scale)
    assert report.loss == pytest.approx(metrics.log_loss(labels, chances, sample_weight=weights))
    assert report.perplexity == pytest.approx(math.exp(report.loss))
    brier = metrics.brier_score_loss(labels, chances, sample_weight=weights)
    assert report.brier == pytest.approx(brier)

    confidence, hits = chances.max(-1), chances.argmax(-1) == labels
    bins, each = np.ceil(confidence * 15).astype(int) - 1, weights if weighted else np.ones(5000)
    count, sure, right = (np.bincount(bins, each * x, 15) for x in (1, confidence, hits))
    assert report.calibration.count == pytest.approx(count)
    with np.errstate(invalid="ignore"):
        assert report.calibration.confidence == pytest.approx(sure / count, nan_ok=True)
        assert report.calibration.accuracy == pytest.approx(right / count, nan_ok=True)
    assert report.ece == pytest.approx(abs(sure - right).sum() / count.sum())


@pytest.mark.parametrize("bins", [5, 10, 15, 20, 100])
def test_a_confidence_on_an_edge_is_in_the_bin_below(bins):
    edges = np.arange(math.ceil(bins / 2), bins + 1) / bins
    chances = np.stack([edges, 1 - edges], -1)
    report = evaluate(np.zeros(len(edges), int), chances, scores="probabilities", bins=bins)
    assert report.calibration.count.tolist() == [0] * (bins - len(edges)) + [1] * len(edges)


def test_without_scores_the_figures_are_none():
    report, rows = evaluate([0], [[2.0, 1.0]]), per_row([0], [[2.0, 1.0]])
    assert {report.loss, report.perplexity, report.brier, report.ece, report.calibration} == {None}
    assert (rows.loss, rows.confidence) == (None, None)


@pytest.mark.parametrize(
    ("scale", "threshold", "cut"),
    [("logits", 0, 0.5), ("logits", 0.5, 0.5), ("logits", 0.2, 0.2), ("probabilities", 0.2, 0.2)],
)
def test_one_score_for_each_row(scale, threshold, cut):
    random = np.random.default_rng(3)
    labels, logits = random.integers(2, size=900), 4 * random.normal(size=900)
    chances = expit(logits)
    scores = logits if scale == "logits" else chances
    report = evaluate(labels, scores, threshold=threshold, scores=scale)
    assert report.accuracy == ((chances > cut) == labels).mean()
    assert report.loss == pytest.approx(metrics.log_loss(labels, chances))
    assert report.brier == pytest.approx(metrics.brier_score_loss(labels, chances))
    confidence = per_row(labels, scores, threshold=threshold, scores=scale).confidence
    assert confidence == pytest.approx(np.where(chances > cut, chances, 1 - chances))


def test_a_far_logit_loses_no_tail():
    rows = per_row([0, 1], np.float32([500, -90]), threshold=0, scores="logits")
    assert rows.loss == pytest.approx([500, 90])


def test_ignored_rows_count_nowhere_whatever_they_hold():
    logits, labels = logits_and_labels(4, (6, 9), 11)
    expected = true_losses(labels, logits)[:, :5].mean()
    logits[:, 5:], labels[:, 5:7] = np.nan, -100
    options = {"sample_weight": (np.arange(9) < 7)[None], "ignore_class": -100, "scores": "logits"}
    assert evaluate(labels, logits, **options).loss == pytest.approx(expected)
    rows = per_row(labels, logits, **options)
    assert (rows.prediction[:, 5:] == -1).all()
    assert np.isnan([rows.hit[:, 5:], rows.loss[:, 5:], rows.confidence[:, 5:]]).all()


def test_labels_in_any_form_give_one_loss():
    logits, labels = logits_and_labels(5, (40,), 3)
    expected, words = pytest.approx(true_losses(labels, logits).mean()), np.array(["c", "a", "b"])
    assert evaluate(np.eye(3)[labels], logits, scores="logits").loss == expected
    assert evaluate(words[labels], logits, classes=words, scores="logits").loss == expected
    assert evaluate(labels + 1, logits, classes=range(1, 4), scores="logits").loss == expected
    assert evaluate(labels, log_softmax(logits, axis=-1), scores="logits").loss == expected


def test_each_rows_prediction_is_comparable_with_its_label():
    assert per_row([7, 9], [[0.1, 0.9], [0.2, 0.8]], classes=[7, 9]).prediction.tolist() == [9, 9]
    rows = per_row(["dog", "cat", "?"], ["dog", "fox", "dog"], ignore_class="?")
    assert (rows.classes, rows.prediction.tolist()) == (["cat", "dog", "fox"], [1, 2, -1])
    assert per_row([1], [[3.0, 2.0, 1.0]], k=2).hit.tolist() == [1]


@pytest.mark.parametrize("row", [[np.nan, 1, 2], [np.inf, 1, 2], [-np.inf] * 3])
def test_a_row_without_probabilities_makes_the_loss_nan(row):
    evaluator = Evaluator(scores="logits")
    evaluator.update_state([1, 1], [[3.0, 1, 2], row])
    evaluator.load_state_dict(json.loads(json.dumps(evaluator.state_dict(), allow_nan=False)))
    report = evaluator.result()
    assert np.isnan([report.loss, report.perplexity, report.brier, report.ece]).all()
    assert "There is no loss" in str(report)


def test_a_label_of_probability_0_is_clipped_only_if_asked():
    labels, chances = [0, 1, 1], [[0.5, 0.5], [1.0, 0.0], [1.0, 0.0]]
    report = evaluate(labels, chances, scores="probabilities")
    assert (report.loss, report.perplexity, report.infinite_loss_rows) == (math.inf, math.inf, 2)
    assert "2 rows give their label a probability of 0" in str(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["infinite_loss_rows"] == 2
    clipped = evaluate(labels, chances, scores="probabilities", clip=1e-15)
    assert clipped.loss == pytest.approx((math.log(2) + 30 * math.log(10)) / 3)
    assert evaluate([1], [[3, -np.inf]], scores="logits").loss == math.inf


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [3, 1000, 50_257])
def test_rounded_probabilities_pass_as_such_and_not_as_logits(classes, dtype):
    logits, labels = logits_and_labels(6, (20,), classes)
    chances = softmax(logits, axis=-1).astype(dtype)
    for scores in (chances, chances.astype(np.float32)):
        assert evaluate(labels, scores, scores="probabilities", clip=1e-9).loss > 0
        with pytest.raises(InputError, match='scores="probabilities"'):
            evaluate(labels, scores, scores="logits")


@pytest.mark.parametrize(
    ("arguments", "options", "kind", "message"),
    [
        (([0, 1], [[0.5, 0.5], [1.2, -0.2]]), {}, "not_a_distribution", "at row 1"),
        (([0, 1], [[0.5, 0.5], [0.9, 0.8]]), {}, "not_a_distribution", "at row 1"),
        (([0, 1], [[0.3, 0.3], [0.5, 0.5]]), {}, "not_a_distribution", "at row 0"),
        (([0, 1], [0.5, 1.5]), {"threshold": 0.5}, "not_a_distribution", "at row 1"),
        (([[1, 0], [0.1, 0.9]], [[0.5, 0.5]] * 2), {}, "soft_label", "at row 1"),
        (([0], [[0.3, 0.7]]), {"scores": "logits"}, "double_softmax", "adds up to 1"),
        (([0], [0.3]), {"scores": "logits", "threshold": 0}, "double_softmax", "from 0 to 1"),
        (([0, 1], [0.2, 0.7]), {}, "option", "threshold"),
        (([0, 1], [0.2, 0.7]), {"threshold": 0}, "option", "between 0 and 1"),
        (([0, 1], [0, 1]), {"axis": None}, "option", "no loss"),
        (([0], [[0, 1]]), {"ranked": True}, "option", "no loss"),
        (([0], [[0.3, 0.7]]), {"scores": "probs"}, "option", "'logits' or"),
        (([0], [[0.3, 0.7]]), {"scores": np.ones(3)}, "option", "'logits' or"),
        (([0], [[0.3, 0.7]]), {"scores": None, "clip": 1e-9}, "option", "need scores"),
        (([0], [[0.3, 0.7]]), {"clip": 0}, "option", "between 0 and 1"),
        (([0], [[0.3, 0.7]]), {"bins": 0}, "option", "from 1 to 1,000"),
    ],
)
def test_refusals(arguments, options, kind, message):
    with pytest.raises(InputError, match=message) as caught:
        evaluate(*arguments, **{"scores": "probabilities", **options})
    assert caught.value.kind == kind


def test_a_batch_of_probabilities_is_refused_at_once_and_a_lucky_row_is_not():
    logits, labels = logits_and_labels(7, (32,), 2)
    evaluator = Evaluator(scores="logits")
    evaluator.update_state([0], [[0.0, 1.0]])
    with pytest.raises(InputError, match="not logits"):
        evaluator.update_state(labels, softmax(logits, axis=-1))
    evaluator.update_state(labels, logits)
    assert evaluator.result().count == 33


@pytest.mark.usefixtures("restore_threads")
@pytest.mark.parametrize("order", "CF")
def test_sums_have_the_same_bits_on_any_number_of_threads(order):
    logits, labels = logits_and_labels(8, (60, 700), 20)
    logits, results = np.asarray(logits, order=order), []
    for threads in (1, 2, 5):
        hitrate.set_num_threads(threads)
        report = evaluate(labels, logits, scores="logits", by=np.arange(60) % 3)
        results.append(
            (report.to_dict(), compare(labels, logits, -logits, scores="logits").to_dict())
        )
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("classes", [2, 10, 5000])
@pytest.mark.parametrize("dtype", FLOATS)
def test_two_models_of_different_dtypes(dtype, classes):
    a, labels = logits_and_labels(9, (8, 20), classes)
    b = (a + np.random.default_rng(0).normal(size=a.shape)).astype(dtype)
    weights = np.arange(1.0, 9)
    comparison = compare(labels, a, b, weights, scores="logits")

    def mean(values):
        return pytest.approx(np.average(values.mean(1), weights=weights), rel=1e-5)

    assert comparison.agreement == mean(a.argmax(-1) == b.astype(np.float64).argmax(-1))
    assert comparison.kl == mean(true_kl(a, b))
    assert comparison.loss_a == mean(true_losses(labels, a))
    assert comparison.loss_b == mean(true_losses(labels, b))
    assert comparison.loss_difference == pytest.approx(comparison.loss_b - comparison.loss_a)
    unlabelled = compare(None, a, b, weights, scores="logits")
    assert (unlabelled.kl, unlabelled.agreement) == (comparison.kl, comparison.agreement)
    assert (unlabelled.count, unlabelled.loss_a, unlabelled.has_labels) == (160, None, False)


@pytest.mark.parametrize("classes", [3, 50_257])
@pytest.mark.parametrize("shift", [0, 30])
def test_a_tiny_kl_is_right_and_never_negative(classes, shift):
    a, _ = logits_and_labels(10, (12,), classes)
    b = (a + shift + 0.005 * np.random.default_rng(0).normal(size=a.shape)).astype(np.float32)
    assert compare(None, a, b, scores="logits").kl == pytest.approx(true_kl(a, b).mean(), rel=0.01)
    assert compare(None, a, a, scores="logits").kl == 0
    assert 0 <= compare(None, a, np.nextafter(a, np.float32(9)), scores="logits").kl < 1e-9


def test_kl_of_probabilities_and_of_masks():
    a, b = [[0.5, 0.5, 0.0]], [[0.25, 0.75, 0.0]]
    expected = pytest.approx(0.5 * math.log(2) + 0.5 * math.log(2 / 3))
    assert compare(None, a, b, scores="probabilities").kl == expected
    assert compare(None, [0.5], [0.75], threshold=0.5, scores="probabilities").kl == expected
    with np.errstate(divide="ignore"):
        assert compare(None, np.log(a), np.log(b), scores="logits").kl == expected
    assert compare(None, a, [[1.0, 0.0, 0.0]], scores="probabilities").kl == math.inf


@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        ([0, 1, 2, 2], [0, 1, 1, 2], {}),
        (["x", "y", "z", "z"], ["x", "y", "y", "z"], {}),
        ([[0, 1], [2, 2]], [[0, 1], [1, 2]], {"axis": None}),
        ([[0, 1], [1, 0], [2, 1], [2, 0]], [[0, 2], [1, 2], [1, 2], [2, 1]], {"ranked": True}),
        (np.eye(3)[[0, 1, 2, 2]] + 0.5, [0, 1, 1, 2], {}),
        ([0.1, 0.2, 0.7, 0.9], [0.1, 0.3, 0.4, 0.8], {"threshold": 0.5}),
        ([[0.1, 0.9]] * 4, [[0.2, 0.8]] * 3 + [[np.nan, 0.5]], {"classes": [5, 7]}),
    ],
)
def test_agreement_needs_no_labels(a, b, options):
    comparison = compare(None, a, b, **options)
    assert (comparison.agreement, comparison.kl) == (0.75, None)
    assert math.isnan(comparison.accuracy_a)
    assert "75.00%" in str(comparison)
    with pytest.raises(InputError, match="without labels"):
        _ = comparison.verdict


@pytest.mark.parametrize("dtype", FLOATS[2:])
def test_the_kl_of_rounded_probabilities_is_not_their_rounding(dtype):
    chances = softmax(logits_and_labels(11, (200,), 3, np.float64, spread=1)[0], axis=-1)
    expected = entropy(chances, chances.astype(dtype).astype(np.float64), axis=-1).mean()
    found = compare(None, chances, chances.astype(dtype), scores="probabilities").kl
    assert found == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("outside", "other"), [("O", "LOC"), (-100, 1), (255, 1)])
def test_models_that_both_predict_an_ignored_class_agree(outside, other):
    predicted = [outside, other, other]
    options = {"ignore_class": outside, "classes": [other]}
    assert compare([other] * 3, predicted, predicted, **options).agreement == 1
    assert compare([other] * 3, predicted, predicted[::-1], ignore_class=outside).agreement == 1 / 3


def test_what_two_models_cannot_be_compared_on():
    logits = np.float32([[3, 1, 2.5]])
    with pytest.raises(InputError, match="pred_a has scores for 3 classes, and pred_b for 2"):
        compare(None, logits, logits[:, :2], scores="logits")
    with pytest.raises(InputError, match="Every row of pred_b adds up to 1"):
        compare([0], logits, softmax(logits, axis=-1), scores="logits")
    with pytest.raises(InputError, match=r"pred_a has 0\.3 .* use threshold"):
        compare(None, [0.3], [0.4])
    with pytest.raises(InputError, match="need labels"):
        compare(None, logits, logits, ignore_class=-100)
    for masks in (np.arange(6).reshape(2, 3), np.arange(6.0).reshape(2, 3)):
        with pytest.raises(InputError, match=r"pred_b and pred_a .* two ways"):
            compare(None, masks, masks)
        assert compare(None, masks, masks + 1, scores="logits").kl == 0
