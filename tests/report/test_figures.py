"""A report's figures, against scikit-learn and on cases worked by hand."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hitrate import Evaluator, evaluate

NAN = math.nan


@pytest.mark.filterwarnings("ignore::UserWarning")  # scikit-learn's, about absent classes.
@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_scikit_learn(seed):
    reference = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(seed)
    size, rows = rng.choice([3, 10, 46, 300]), rng.choice([5, 200, 20_000])
    labels = rng.choice(size, rows, p=rng.dirichlet(np.full(size, 0.5)))
    scores = rng.normal(size=(rows, size))
    scores[np.arange(rows), labels] += 2
    weights = rng.exponential(size=rows) if seed % 2 else None
    ignored = [labels[0]] if seed % 3 == 0 and np.ptp(labels) else []

    report = evaluate(labels, scores, weights, k=(1, 2), ignore_class=ignored, confusion=True)

    kept = ~np.isin(labels, ignored)
    labels, scores = labels[kept], scores[kept]
    pair = labels, scores.argmax(1)
    weighted = {"sample_weight": None if weights is None else weights[kept]}
    every = {"labels": np.arange(size), **weighted}
    occurring = {"labels": np.setdiff1d(pair, ignored), **weighted}
    precision, recall, f1, support = reference.precision_recall_fscore_support(
        *pair, zero_division=NAN, **every
    )
    iou = reference.jaccard_score(*pair, average=None, zero_division=0, **every)
    undefined = {"zero_division": NAN, **weighted}
    expected = {
        "count": kept.sum(),
        "ignored": (~kept).sum(),
        "hits": reference.accuracy_score(*pair, normalize=False),
        "accuracy": reference.accuracy_score(*pair, **weighted),
        "balanced_accuracy": reference.balanced_accuracy_score(*pair, **weighted),
        "macro_f1": reference.f1_score(*pair, average="macro", **occurring),
        "mean_iou": reference.jaccard_score(*pair, average="macro", **occurring),
        "macro_precision": reference.precision_score(*pair, average="macro", **occurring),
        "macro_recall": reference.recall_score(*pair, average="macro", **occurring),
        "weighted_f1": reference.f1_score(*pair, average="weighted", **weighted),
        "weighted_precision": reference.precision_score(*pair, average="weighted", **weighted),
        "weighted_recall": reference.recall_score(*pair, average="weighted", **weighted),
        "mcc": reference.matthews_corrcoef(*pair, **weighted),
        "kappa": reference.cohen_kappa_score(*pair, **weighted),
        "specificity": [
            reference.recall_score(*(side == at for side in pair), pos_label=False, **undefined)
            for at in range(min(size, 10))
        ],
        "confusion": reference.confusion_matrix(*pair, **every),
        "support": support,
        "recall": recall,
        "precision": precision,
        "f1": f1,
        "iou": np.where(np.isnan(f1), NAN, iou),
    }
    for name, value in expected.items():
        found = report.specificity[:10] if name == "specificity" else getattr(report, name)
        assert_allclose(found, value, rtol=1e-11, atol=1e-14, err_msg=name)
    top_2 = reference.top_k_accuracy_score(labels, scores, k=2, **every)
    assert report.top_k == pytest.approx({1: report.accuracy, 2: top_2}, rel=1e-11)


def test_a_row_without_a_prediction_predicts_a_further_class_for_mcc_and_kappa():
    reference = pytest.importorskip("sklearn.metrics")
    report = evaluate([0, 0, 1, 1, 1], [[1, 0], [NAN, 0], [0, 1], [0, 1], [1, 0]])
    pair = [0, 0, 1, 1, 1], [0, 2, 1, 1, 0]
    assert report.mcc == pytest.approx(reference.matthews_corrcoef(*pair))
    assert report.kappa == pytest.approx(reference.cohen_kappa_score(*pair))


@pytest.mark.parametrize("weights", [None, np.linspace(0, 3, 500)])
def test_the_confusion_matrix_changes_no_other_figure(weights):
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(7, size=500), rng.normal(size=(500, 7))
    scores[::9, 3] = NAN
    plain, full = (evaluate(labels, scores, weights, confusion=flag) for flag in (False, True))
    assert plain.confusion is None
    for name in ("support", "recall", "precision", "f1", "iou", "macro_f1", "nan_rows"):
        assert_allclose(getattr(plain, name), getattr(full, name), rtol=1e-12, err_msg=name)


def test_counts_are_integers_until_there_are_weights():
    plain = evaluate([0, 1], [0, 0], confusion=True)
    weighted = evaluate([0, 1], [0, 0], [0.5, 2], confusion=True)
    assert plain.support.dtype == plain.confusion.dtype == np.int64
    assert weighted.confusion.tolist() == [[0.5, 0], [2, 0]]
    assert (weighted.count, weighted.hits, weighted.accuracy) == (2, 1, 0.2)


def test_a_nan_row_is_a_miss_with_no_prediction():
    report = evaluate([0, 0, 1], [[NAN, 0], [1, 0], [0, 1]], k=2, confusion=True)
    assert (report.nan_rows, report.top_k) == (1, {2: 2 / 3})
    assert report.recall.tolist() == [0.5, 1]
    assert report.precision.tolist() == [1, 1]
    assert report.most_confused() == []


def test_k_and_ties_change_only_top_k():
    report = evaluate([1], [[5.0, 5.0, 0.0]], k=(1, 9), ties="optimistic")
    assert report.top_k == {1: 1, 9: 1}
    assert (report.accuracy, report.hits, report.recall[1]) == (0, 0, 0)


@pytest.mark.parametrize(
    "report",
    [
        lambda: Evaluator(confusion=True).result(),
        lambda: evaluate([], [], confusion=True),
        lambda: evaluate(np.empty((0, 5), str), np.empty((0, 5), str), confusion=True),
        lambda: evaluate([9], [[0.2, 0.8]], ignore_class=9, confusion=True),
        lambda: evaluate(["a"], ["b"], 0, confusion=True),
    ],
)
def test_nothing_counted_gives_nan(report):
    report = report()
    ratios = [report.accuracy, report.top_k[1], report.balanced_accuracy, report.macro_f1]
    assert np.isnan([*ratios, report.mean_iou, *report.recall, *report.interval()]).all()
    assert report.count == report.confusion.sum() == 0
    assert "No rows were counted" in str(report)


def test_predicted_ids_add_classes_as_they_appear():
    evaluator = Evaluator(confusion=True)
    first = evaluator([0, 1], [0, 1])
    assert evaluator([1], [3]).confusion.shape == (4, 4)
    assert (list(first.classes), first.count) == ([0, 1], 2)


@pytest.mark.parametrize("void", [-100, 1, 255])
def test_predicting_an_ignored_id_is_a_miss_and_in_no_mean(void):
    report = evaluate([0, 2, 2, void], [0, 2, void, 0], ignore_class=void)
    assert list(report.classes) == [0, 1, 2]
    assert (report.accuracy, report.mean_iou, report.nan_rows) == (2 / 3, 0.75, 0)


def test_an_all_zero_row_is_not_the_class_minus_one():
    labels, scores = [[1.0, 0], [0, 1], [0, 0]], [[0.9, 0.1]] * 3
    with pytest.raises(ValueError, match="ignore_class"):
        evaluate(labels, scores, classes=[-1, 1])
    assert_array_equal(evaluate(labels, scores, [1, 1, 0], classes=[-1, 1]).recall, [1, 0])


def test_most_confused_puts_the_largest_first_and_then_follows_class_order():
    report = evaluate(list("aabbbccc"), list("bcaacccc"), confusion=True)
    assert report.most_confused(3) == [("b", "a", 2), ("a", "b", 1), ("a", "c", 1)]
    assert len(report.most_confused(100)) == 4
    with pytest.raises(ValueError, match="confusion=True"):
        evaluate([0], [0]).most_confused()


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (([0], [[1.0, 0]]), ([0], [[1.0, 0, 0]]), "2 score columns before.*3 score columns now"),
        (([0], [[1.0, 0]]), ([0], [0]), "2 score columns before.*predicted classes now"),
        ((["a"], ["a"]), ([0], [0]), "predicted text before.*predicted classes now"),
    ],
)
def test_batches_and_merged_states_must_be_alike(first, second, message):
    evaluator, other = Evaluator(), Evaluator()
    evaluator.update_state(*first)
    other.update_state(*second)
    before = evaluator.state_dict()
    with pytest.raises(ValueError, match=message):
        evaluator.update_state(*second)
    with pytest.raises(ValueError, match=message):
        evaluator.merge_state([evaluator, other])
    assert evaluator.state_dict() == before


def test_arrays_of_a_shape_seen_before_are_still_read_by_their_dtype():
    evaluator, one_hot = Evaluator(), np.eye(2, dtype=int)
    for _ in range(2):
        evaluator.update_state(one_hot, one_hot.astype(float))
    with pytest.raises(ValueError, match="axis"):
        evaluator.update_state(one_hot, one_hot)
    assert evaluator.result().support.tolist() == [2, 2]
