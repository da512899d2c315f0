"""`hitrate.accuracy` is `evaluate`'s accuracy, and keeps nothing between calls."""

import math

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import hitrate

RANDOM = np.random.default_rng(0)
IDS, SCORES = RANDOM.integers(4, size=50), RANDOM.random((50, 4))
WORDS = np.array(["a", "b", "c", "d"])


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((IDS, SCORES), {"k": 2}),
        ((np.eye(4)[IDS], SCORES, SCORES[:, 0]), {"ignore_class": 1}),
        ((WORDS[IDS], WORDS[SCORES.argmax(1)]), {"ignore_class": "a"}),
        ((WORDS[IDS], SCORES.T), {"axis": 0, "classes": WORDS}),
        ((IDS % 2, SCORES[:, 0]), {"threshold": 0.3}),
        ((IDS % 2 * 2 - 1, np.sign(SCORES[:, 0] - 0.5)), {}),
        ((IDS, SCORES.argsort()), {"ranked": True, "k": 3}),
    ],
)
def test_it_is_the_reports_figure(arguments, options):
    (expected,) = hitrate.evaluate(*arguments, **options).top_k.values()
    accuracy = hitrate.accuracy(*arguments, **options)
    assert (accuracy, type(accuracy)) == (expected, float)


def test_no_rows_and_slips():
    assert math.isnan(hitrate.accuracy([], []))
    with pytest.raises(ValueError, match="looks like the class 'cat'"):
        hitrate.accuracy(["cat", "dog"], ["Cat", "dog"])


def test_a_grid_search_scores_each_model_apart():
    def scores(scoring):
        tree = DecisionTreeClassifier(random_state=0)
        search = GridSearchCV(tree, {"max_depth": [3, 1, 2]}, scoring=scoring)
        return search.fit(*load_iris(return_X_y=True)).cv_results_["mean_test_score"].tolist()

    assert scores(make_scorer(hitrate.accuracy)) == scores("accuracy")


def comparing(y_true, y_pred, **options):
    return hitrate.compare(y_true, y_pred, y_pred, **options).accuracy_a


@pytest.mark.parametrize(
    "call", [hitrate.accuracy, comparing, lambda *a, **o: hitrate.evaluate(*a, **o).accuracy]
)
def test_every_call_checks_the_spellings_of_the_same_rows(call):
    assert call(["a", "b", "pad"], ["a", "b", "A"], ignore_class="pad") == 1
    with pytest.raises(ValueError, match="share none"):
        call(["a", "b", "pad"], ["x", "y", "a"], ignore_class="pad")
    with pytest.raises(ValueError, match="'Dog'"):
        call(["cat", "dog"], [["cat", "Dog"], ["cat", "Dog"]], ranked=True, k=2)


def test_padding_of_weight_0_is_not_the_class_minus_1():
    evaluator = hitrate.Evaluator()
    evaluator.update_state([0, 2, -1], [0, 2, 1], [1, 1, 0])
    assert evaluator([1, -1], [1, 1], [1, 0]).hits == 3


def test_a_name_that_is_a_number_but_no_position():
    assert hitrate.accuracy(["a", "b", "10"], [0, 1, 1], classes=["a", "b", "10"]) == 2 / 3
