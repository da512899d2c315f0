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
