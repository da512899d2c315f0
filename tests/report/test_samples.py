"""Intervals and tests for sequences, images and clusters."""

import math
import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import log_softmax
from statsmodels.stats.proportion import proportion_confint

from hitrate import (
    Comparison,
    Evaluator,
    InputError,
    _core,
    compare,
    compare_hits,
    evaluate,
    per_row,
    rank_hits,
)


def sequences(seed, count=12, length=30, classes=4):
    """Labels padded with -1, and two models' logits, some sequences being easier than others."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=(count, length))
    ease = 3 * random.random((2, count, 1, 1)) * np.eye(classes)[labels]
    a, b = random.normal(size=ease.shape) + ease
    labels[np.arange(length) >= random.integers(1, length + 1, size=(count, 1))] = -1
    return labels, a, b


def spread_of(n, h):
    """The mean, the effective number of clusters and the variance, as the docs define them."""
    mean, size = h.sum() / n.sum(), n.sum() ** 2 / (n**2).sum()
    return mean, size, size / (size - 1) * ((h - mean * n) ** 2).sum() / n.sum() ** 2


def student_interval(n, h, level=0.95):
    mean, size, variance = spread_of(n, h)
    return pytest.approx(stats.t.interval(level, size - 1, mean, math.sqrt(variance)))


def wilson_interval(n, h, kish, level=0.95):
    share, size, variance = spread_of(n, h)
    ratio = stats.norm.ppf((1 + level) / 2) / stats.t.ppf((1 + level) / 2, size - 1)
    rows = min(kish, share * (1 - share) / variance * ratio**2)
    return pytest.approx(proportion_confint(share * rows, rows, 1 - level, "wilson"))


@pytest.mark.parametrize("freedom", [0.05, 0.5, 1, 2.7, 30, 1e4, 1e6, 1e9, 1e15])
def test_students_distribution_is_scipys(freedom):
    for tail in (0.4, 0.025, 1e-4):
        t = stats.t.isf(tail, freedom)
        assert _core.student_quantile(tail, freedom) == pytest.approx(t, rel=1e-6)
        assert _core.student_tail(t, freedom) == pytest.approx(tail, rel=1e-5)
    assert _core.student_quantile(0.025, 1e-9) == math.inf


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_follow_the_formulas(weighted, clustered, order):
    labels, a, b = (np.asarray(each, order=order) for each in sequences(0))
    given = np.random.default_rng(1).exponential(size=labels.shape) if weighted else None
    weights = (labels >= 0) * (given if weighted else 1.0)
    cluster = np.arange(12) % 5 if clustered else np.arange(12)

    def sums(values):
        return np.bincount(cluster, (weights * values).sum(1))

    def losses(logits):
        return -np.take_along_axis(log_softmax(logits, axis=-1), labels[..., None], -1)[..., 0]

    options = {"ignore_class": -1, "scores": "logits", "cluster": cluster if clustered else None}
    report, n = evaluate(labels, a, given, k=(1, 2), **options), sums(1)
    hits_a, hits_b = a.argmax(-1) == labels, b.argmax(-1) == labels
    kish = weights.sum() ** 2 / (weights**2).sum()
    assert report.interval(0.9) == wilson_interval(n, sums(hits_a), kish, 0.9)
    in_top_2 = (np.argsort(-a)[..., :2] == labels[..., None]).any(-1)
    assert report.interval(k=2) == wilson_interval(n, sums(in_top_2), kish)
    assert report.interval(of="loss") == student_interval(n, sums(losses(a)))
    assert report.exact_match == (hits_a | (labels < 0)).all(1).mean()
    assert (report.samples, report.clusters) == (12, 5 if clustered else None)
    assert ("over 5 clusters" if clustered else "over 12 samples") in str(report)

    comparison, gains = compare(labels, a, b, given, **options), sums(1.0 * hits_b - hits_a)
    assert comparison.interval() == student_interval(n, gains)
    assert (comparison.samples, comparison.clusters) == (report.samples, report.clusters)
    assert comparison.interval(of="loss") == student_interval(n, sums(losses(b) - losses(a)))
    mean, size, variance = spread_of(n, gains)
    assert comparison.difference == pytest.approx(mean)
    assert comparison.p_value == pytest.approx(2 * stats.t.sf(abs(mean) / variance**0.5, size - 1))


@pytest.mark.parametrize("as_clusters", [False, True])
def test_with_equal_clusters_the_paired_test_is_statsmodels(as_clusters):
    random = np.random.default_rng(2)
    a, b = random.random((2, 9, 40)) < random.random((2, 9, 1))
    cluster = np.repeat(np.arange(9), 40)
    model = sm.OLS((1.0 * b - a).ravel(), np.ones(360))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": cluster}, use_t=True)
    ours = (
        compare_hits(a.ravel(), b.ravel(), cluster=cluster) if as_clusters else compare_hits(a, b)
    )
    assert ours.p_value == pytest.approx(fit.pvalues[0])
    assert ours.interval() == pytest.approx(fit.conf_int()[0])


def test_plain_rows_with_weights_or_a_loss_are_their_own_samples():
    labels, a, b = (each[:, 0] for each in sequences(3, count=5000, length=1))
    weights = np.random.default_rng(0).exponential(size=5000)
    comparison = compare(labels, a, b, weights, scores="logits")
    gains = 1.0 * (b.argmax(-1) == labels) - (a.argmax(-1) == labels)
    assert comparison.interval() == student_interval(weights, weights * gains)
    loss_a, loss_b = (per_row(labels, each, scores="logits").loss for each in (a, b))
    assert comparison.interval(of="loss") == student_interval(weights, weights * (loss_b - loss_a))
    report = evaluate(labels, a, weights, scores="logits")
    assert report.interval(of="loss") == student_interval(weights, weights * loss_a)


def test_each_classs_recall_has_wilsons_interval():
    report = evaluate([0, 0, 0, 1, 1], [0, 0, 2, 1, 1])
    expected = proportion_confint(np.array([2, 2]), np.array([3, 2]), method="wilson")
    low, high = report.interval(of="recall")
    assert np.array([low[:2], high[:2]]) == pytest.approx(np.array(expected))
    assert np.isnan([low[2], high[2]]).all()
    for dependent in (evaluate([[0, 1]] * 3, [[0, 1]] * 3, axis=None), evaluate([0], [0], [2])):
        assert np.isnan(dependent.interval(of="recall")).all()


@pytest.mark.parametrize("count", [3, 10, 100])
def test_with_correlated_rows_and_unequal_lengths_the_error_rates_hold(count):
    random, trials = np.random.default_rng(count), 1000
    covered = significant = 0
    for _ in range(trials):
        lengths = np.ceil(random.lognormal(2.5, 1.2, count)).astype(int)
        chances = np.repeat(random.beta(3.5, 1.5, (2, count)), lengths, axis=1)
        (a, b), cluster = random.random(chances.shape) < chances, np.repeat(range(count), lengths)
        low, high = evaluate(np.ones_like(a), a, classes=[0, 1], cluster=cluster).interval()
        covered += low <= 0.7 <= high
        significant += compare_hits(a, b, cluster=cluster).verdict != "unclear"
    assert covered / trials >= 0.9
    assert significant / trials <= 0.07


def test_samples_that_do_not_vary():
    right = np.zeros((8, 50), int)
    assert evaluate(right, right, axis=None).interval() == evaluate([0] * 8, [0] * 8).interval()
    same = compare_hits(right, right)
    assert (same.p_value, same.verdict) == (1, "unclear")
    assert same.interval() == compare_hits(right.ravel(), right.ravel()).interval() != (0, 0)
    assert compare_hits(right[:2] + 1, right[:2]).verdict == "worse"
    for options in ({"cluster": [0, 1]}, {"sample_weight": [1, 1.01]}):
        few = compare_hits([0, 0], [1, 1], **options)
        assert (few.p_value, few.interval()) == (0.5, compare_hits([0, 0], [1, 1]).interval())
        assert rank_hits({"a": [0, 0], "b": [1, 1]}, **options).tied_with_best == ["b", "a"]


@pytest.mark.parametrize("weight", [1, 0.1, True])
def test_equal_weights_keep_the_exact_test(weight):
    a, b, kept = np.ones(120), np.arange(120) >= 4, np.arange(120) < 100
    plain, weighted = compare_hits(a[kept], b[kept]), compare_hits(a, b, kept * weight)
    assert (weighted.p_value, weighted.interval()) == (0.125, plain.interval())


def test_unlike_comparisons_neither_add_nor_are_equal():
    labels, a, b = (each[:, 0] for each in sequences(6))
    top_2 = compare(labels, a, b, k=2, names=("x", "y"))
    assert ("top-2 accuracy of A" in str(top_2), (Comparison() + top_2).k) == (True, 2)
    for other in (compare(labels, a, b), compare(labels, b, a, k=2, names=("y", "x"))):
        with pytest.raises(InputError, match="do not add"):
            top_2 + other
    assert compare(None, a, b) != compare(None, a, a) == compare(None, b, b)


def test_a_cluster_is_one_however_its_number_is_written():
    evaluator = Evaluator()
    for cluster in ([1, 2, 2**63 + 1], ["1", "2.0", "007"], [7.0, 2**63 + 2, 2**63 + 1]):
        evaluator.update_state([0, 0, 0], [0, 1, 0], cluster=cluster)
    assert evaluator.result().clusters == 6


def test_without_two_clusters_there_is_no_interval_and_no_verdict():
    report = evaluate([0, 1, 1], [0, 1, 0], cluster=["one patient"] * 3)
    assert np.isnan(report.interval()).all()
    assert "No interval: one cluster" in str(report)
    for untested in (compare_hits([[1, 1, 1]], [[0, 0, 0]]), Comparison(9, 50, independent=False)):
        with pytest.raises(InputError, match="no verdict"):
            _ = untested.verdict
        assert untested.to_dict()["verdict"] is None


def test_an_interval_that_was_not_counted_is_refused():
    report = evaluate([0], [[2.0, 1, 0]], k=(1, 2))
    for options, message in [({"k": 3}, "1, 2"), ({"of": "loss"}, "scores="), ({"of": "f1"}, "of")]:
        with pytest.raises(InputError, match=message):
            report.interval(**options)


def test_exact_match_leaves_out_samples_without_rows():
    labels, predicted = [[1, 2], [1, -1], [-1, -1], [2, 2]], [[1, 2], [1, 0], [0, 0], [2, 1]]
    assert evaluate(labels, predicted, axis=None, ignore_class=-1).exact_match == 2 / 3
    assert evaluate([0, 1], [0, 0], [5, 1]).exact_match == 0.5


@pytest.mark.parametrize("cluster", [None, np.arange(12) % 4])
def test_comparisons_of_batches_add_up(cluster):
    labels, a, b = sequences(4)

    def of(rows):
        tags = None if cluster is None else cluster[rows]
        return compare(
            labels[rows], a[rows], b[rows], ignore_class=-1, scores="logits", cluster=tags
        )

    first = pickle.loads(pickle.dumps(of(slice(5))))
    total = sum([first, of(slice(5, None))], Comparison())
    assert total.to_dict(flat=True) == pytest.approx(of(slice(None)).to_dict(flat=True))


def test_plain_rows_beside_sequences_are_samples_of_one_row():
    labels, logits, _ = sequences(5)
    labels[:4, 1:] = -1
    options = {"k": (1, 2), "ignore_class": -1, "scores": "logits"}
    evaluator = Evaluator(**options)
    evaluator.update_state(labels[:2, 0], logits[:2, 0])
    evaluator.update_state(labels[4:], logits[4:])
    evaluator.update_state(labels[2:4, 0], logits[2:4, 0])
    whole = evaluate(labels, logits, **options).to_dict(flat=True) | {"ignored": 0}
    assert evaluator.result().to_dict(flat=True) | {"ignored": 0} == pytest.approx(whole)
    mixed = compare_hits([[1, 0], [1, 1]], [[0, 0], [0, 1]]) + compare_hits([0], [1])
    padded = compare_hits([[1, 0], [1, 1], [0, np.nan]], [[0, 0], [0, 1], [1, np.nan]])
    assert mixed.p_value == pytest.approx(padded.p_value)


def test_without_clusters_the_state_stays_a_few_sums():
    evaluator, rows = Evaluator(axis=None), np.zeros((5000, 3), int)
    evaluator.update_state(rows, rows)
    assert len(str(evaluator.state_dict())) < 1500


@pytest.mark.parametrize("by", [None, 7])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(2**20 + 5, 2), (70_000, 37), (3, 900_001)])
def test_many_or_long_samples(shape, order, by):
    labels = np.zeros(shape, np.uint8)
    predicted = np.random.default_rng(0).integers(2, size=labels.shape, dtype=np.uint8)
    hits = (predicted == 0).sum(1)
    report = evaluate(labels, np.asarray(predicted, order=order), axis=None, by=by)
    sizes = np.full(len(hits), float(shape[1]))
    assert report.interval() == wilson_interval(sizes, hits, labels.size)
    assert report.spreads.tolist()[4:] == [
        (x * (sizes - hits)).sum() for x in (1, sizes, sizes - hits)
    ]
    assert (report.samples, report.exact_match) == (shape[0], (hits == shape[1]).mean())
