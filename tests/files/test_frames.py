"""Frames as libraries return them give the right number, or a refusal that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas import DataFrame, Series

import hitrate
from hitrate import accuracy

RANDOM = np.random.default_rng(0)
BITS, GUESSED = RANDOM.integers(2, size=(2, 40))
SHARES = RANDOM.random((40, 2))
LOGITS = np.eye(5) * 3 - 0.7
IDS = np.arange(40) + 892


def refusal(call, *arguments, **options):
    with pytest.raises(hitrate.InputError) as raised:
        call(*arguments, **options)
    return str(raised.value)


@pytest.mark.parametrize("kind", [DataFrame, pl.DataFrame, pa.table])
def test_classes_beside_a_series_are_not_dropped(kind):
    frame = kind(dict(zip(["W", "N1", "N2", "N3", "REM"], LOGITS, strict=True)))
    assert accuracy(np.arange(5), frame) == accuracy(np.eye(5), frame) == 1
    assert "'REM'" in refusal(accuracy, [1, 2, 3, 1, 2], frame)


def test_a_series_whose_words_differ():
    frame = DataFrame(LOGITS[:3, :3], columns=["1 star", "2 stars", "3 stars"])
    assert accuracy([1, 2, 3], frame, classes=[1, 2, 3]) == 1
    assert "'1 star'" in refusal(accuracy, [2, 2, 3], frame)


def test_columns_that_count_from_1_beside_labels_from_0():
    frame = DataFrame(LOGITS[:3, :3], columns=["V1", "V2", "V3"])
    assert "classes=range(2 + 1)" in refusal(accuracy, [0, 1, 2], frame)
    assert accuracy([0, 1, 2], frame, classes=range(2 + 1)) == 1


def test_the_default_names_of_polars_are_positions():
    assert accuracy([1, 0], pl.DataFrame(np.eye(2)), classes=[1, 0]) == 1


def test_a_lazy_frame():
    assert ".collect()" in refusal(accuracy, [0], pl.LazyFrame({"pred": [0]}))


@pytest.mark.parametrize("names", [("label", "pred"), ("Survived", "Survived")])
@pytest.mark.parametrize("score", [hitrate.Accuracy, hitrate.BinaryAccuracy, lambda: accuracy])
def test_a_solution_and_a_submission(score, names):
    solution = DataFrame({"PassengerId": IDS, names[0]: BITS, "Usage": "Public"})
    submission = DataFrame({"PassengerId": IDS, names[1]: GUESSED})
    for labels in (solution, solution.iloc[:, :2]):
        assert score()(labels, submission) == np.mean(BITS == GUESSED)
    assert "different orders" in refusal(score(), solution, submission[::-1])


def test_an_id_of_any_name_is_never_a_hit():
    frames = (DataFrame({"key": IDS, "alive": each}) for each in (BITS, GUESSED))
    assert "which columns" in refusal(hitrate.Accuracy(), *frames)


def test_several_labels_for_each_id():
    labels = DataFrame({"id": IDS, "cat": BITS, "image": GUESSED})
    scores = DataFrame({"image": SHARES[:, 1], "cat": SHARES[:, 0], "id": IDS})
    expected = np.mean((SHARES > 0.5) == np.column_stack([BITS, GUESSED]))
    assert hitrate.BinaryAccuracy()(labels, scores) == expected


@pytest.mark.parametrize("names", [["umap_0", "umap_1"], ["x1", "x2"]])
def test_features_do_not_stand_in_for_the_predictions(names):
    frame = DataFrame(SHARES, columns=names).assign(pred=GUESSED)
    assert "'pred' that the largest of" in refusal(accuracy, BITS, frame)
    agreeing = frame.assign(pred=SHARES.argmax(1))
    assert accuracy(BITS, agreeing, classes=[0, 1]) == accuracy(BITS, SHARES)


def test_two_models_are_not_two_classes():
    assert "'lgbm'" in refusal(accuracy, BITS, DataFrame(SHARES, columns=["xgb", "lgbm"]))


@pytest.mark.parametrize("name", ["label", "category", "index"])
def test_a_class_and_its_confidence(name):
    frame = DataFrame({name: GUESSED, "score": 0.5 + SHARES[:, 0] / 2})
    assert f"the confidence in {name!r}" in refusal(accuracy, BITS, frame, threshold=0.5)


def test_lists_of_classes_and_their_scores_by_rank():
    frame = DataFrame({"labels": [["a", "b"], ["b", "a"]], "scores": [[0.9, 0.1], [0.8, 0.2]]})
    assert "ranked=True" in refusal(accuracy, ["a", "b"], frame, classes=["a", "b"])
    assert accuracy(["a", "b"], frame, ranked=True) == 1


def test_the_score_of_the_negative_class():
    frame, options = DataFrame({"p_cat": [0.9, 0.2]}), {"threshold": 0.5}
    assert "negative" in refusal(accuracy, ["cat", "dog"], frame, classes=["cat", "dog"], **options)
    assert accuracy(["cat", "dog"], frame, classes=["dog", "cat"], **options) == 1
    frame = DataFrame({"p0": [0.9, 0.2]})
    assert "negative" in refusal(accuracy, [0, 1], frame, **options)
    assert accuracy([0, 1], frame, classes=[1, 0], **options) == 1


def test_yes_before_no():
    frame = DataFrame({"yes": [0.9, 0.2], "no": [0.1, 0.8]})
    assert "label 0 first" in refusal(accuracy, [True, False], frame)
    assert accuracy([True, False], frame, classes=["no", "yes"]) == 1


@pytest.mark.parametrize("index", [pd.MultiIndex.from_product([["a", "b"], [0, 1]]), [0, 1, 0, 1]])
def test_an_index_whose_values_repeat(index):
    labels = Series([0, 1, 1, 0], index)
    for call in (accuracy, hitrate.compare_hits):
        assert "different orders" in refusal(call, labels, labels.iloc[[1, 0, 3, 2]])
    assert accuracy(labels, labels.copy()) == accuracy(labels, labels.reset_index(drop=True)) == 1


def test_rows_that_two_columns_identify(command):
    table = DataFrame({"subject": IDS // 10, "trial": IDS % 10, "label": BITS, "pred": GUESSED})
    table.drop(columns="pred").to_csv("a.csv", index=False)
    table.drop(columns="label").sort_values("trial").to_csv("b.csv", index=False)
    command.refuses("score a.csv b.csv", "--id 'subject,trial'")
    assert command.json("score a.csv b.csv --id subject,trial")["hits"] == np.sum(BITS == GUESSED)


def test_a_metric_keeps_the_first_order_of_columns_until_it_is_reset():
    metric, frame = hitrate.SparseCategoricalAccuracy(), DataFrame(np.eye(2), columns=["a", "b"])
    assert metric([0, 1], frame) == metric([0, 1], frame[["b", "a"]]) == 1
    metric.reset_state()
    assert metric([1, 0], frame[["b", "a"]]) == 1


def test_the_votes_of_an_ensemble_are_not_scores():
    frame = DataFrame({"model_0": GUESSED, "model_1": GUESSED, "pred": GUESSED})
    assert "'pred' that the largest of" in refusal(accuracy, BITS, frame)


def test_evaluators_with_columns_in_different_orders_do_not_merge():
    frame = DataFrame(np.eye(2), columns=["a", "b"])
    for classes in (None, ["a", "b"]):
        first, second = (hitrate.Evaluator(classes=classes) for _ in "12")
        first.update_state([0, 1], frame)
        second.update_state([0, 1], frame[["b", "a"]])
        if classes is None:
            assert "only in their order, pass classes" in refusal(first.merge_state, [second])
    first.merge_state([second])
    assert first.result().hits == 4


def test_constant_labels_and_a_column_of_zeros_are_not_one_hot():
    frame = DataFrame({"alive": True, "fold": 0, "p_False": [0.1, 0.2], "p_True": [0.9, 0.8]})
    assert "which columns hold the labels" in refusal(accuracy, frame, frame)


def test_columns_from_1_beside_labels_that_lack_both_ends():
    frame = DataFrame(LOGITS[[1, 2, 2], :3], columns=["V1", "V2", "V3"])
    message = refusal(accuracy, [1, 2, 2], frame)
    assert "from 0, pass classes=range(2 + 1); if from 1, pass classes=range(1, 3 + 1)" in message
    assert accuracy([1, 2, 2], frame, classes=range(2 + 1)) == 1
    assert accuracy([1, 2, 2], frame, classes=range(1, 3 + 1)) == 0
    assert accuracy([1, 2, 2], frame.set_axis(["V3", "V1", "V2"], axis=1)) == 1


def test_a_late_label_shows_that_they_count_from_1():
    frame = DataFrame(LOGITS[[2] * 601, :3], columns=["V1", "V2", "V3"])
    assert accuracy([2] * 600 + [3], frame) == 1 / 601


@pytest.mark.parametrize("folds", [2, 5])
@pytest.mark.parametrize("held", ["probabilities", "classes"])
def test_the_predictions_of_several_folds_are_not_scores(folds, held):
    values = BITS[:, None] * 0.6 + np.random.default_rng(1).random((40, folds)) * 0.4
    frame = DataFrame(values if held == "probabilities" else values.round()).add_prefix("fold_")
    assert "one model's predictions" in refusal(accuracy, BITS, frame)
    assert accuracy(BITS, frame["fold_0"], threshold=0.5) == 1


def test_votes_and_scores_that_need_not_add_up_to_1():
    votes = DataFrame([[2, 0, 0], [0, 1, 1], [0, 0, 2]] * 9).add_prefix("votes_")
    assert accuracy([0, 1, 2] * 9, votes) == 1
    assert accuracy(BITS, DataFrame(SHARES).add_prefix("p_")) == accuracy(BITS, SHARES)


@pytest.mark.parametrize("name", ["target", "id", "pred"])
def test_one_hot_columns_may_have_any_name(name):
    frame = pd.get_dummies([name, "a", "b", "a"])
    assert accuracy(["a", "a", "b", "a"], frame) == 0.75
    assert accuracy(frame, frame[frame.columns[::-1]] * 0.7 + 0.1) == 1
