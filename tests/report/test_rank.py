"""`rank`, against separate reports and comparisons."""

import itertools
import json
import pickle

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from hitrate import InputError, compare, evaluate, rank, rank_hits


def contest(shape):
    random = np.random.default_rng(0)
    labels = random.integers(5, size=shape)
    strengths = {"weak": 0.5, "strong": 2.0, "twin": 1.95, "fair": 1.5}
    noise = random.normal(size=(4, *shape, 5))
    return labels, {
        name: each + strength * np.eye(5)[labels]
        for (name, strength), each in zip(strengths.items(), noise, strict=True)
    }


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((900,), {}),
        ((900,), {"k": 2, "scores": "logits"}),
        ((900,), {"sample_weight": np.arange(900) % 4}),
        ((900,), {"sample_weight": np.arange(900) % 4 > 0}),
        ((900,), {"cluster": np.arange(900) % 30}),
        ((40, 25), {"scores": "logits", "ignore_class": 0, "sample_weight": np.arange(40)}),
    ],
)
def test_a_ranking_is_its_reports_and_its_corrected_comparisons(shape, options):
    labels, models = contest(shape)
    ranking, k = pickle.loads(pickle.dumps(rank(labels, models, **options))), options.get("k", 1)
    for name, scores in models.items():
        report = evaluate(labels, scores, **options)
        assert ranking.accuracy[name] == pytest.approx(report.top_k[k])
        assert ranking.interval(name, 0.9) == pytest.approx(report.interval(0.9, k=k))
        if "scores" in options:
            for figure in ("loss", "perplexity", "brier", "ece"):
                assert getattr(ranking, figure)[name] == pytest.approx(getattr(report, figure))
            assert ranking.interval(name, of="loss") == pytest.approx(report.interval(of="loss"))
    pairs = list(itertools.combinations(models, 2))
    plain = [compare(labels, models[a], models[b], **options).p_value for a, b in pairs]
    corrected = multipletests(plain, method="holm")[1]
    assert [ranking.p_value(b, a) for a, b in pairs] == pytest.approx(corrected, rel=1e-6, abs=0)
    assert ranking.names[2:] == ["fair", "weak"]
    assert ranking.tied_with_best == ranking.names[:2]
    assert json.loads(json.dumps(ranking.to_dict(), allow_nan=False))["names"] == ranking.names


def test_hits_rank_as_their_models_do():
    labels, models = contest((300,))
    hits = {name: scores.argmax(-1) == labels for name, scores in models.items()}
    assert rank_hits(hits).to_dict() == rank(labels, models).to_dict()


def test_models_may_be_numbered_and_long_paths_keep_what_differs():
    assert rank([0, 1], {np.int64(10): [0, 0], 20: [0, 1]}).accuracy == {20: 1, 10: 0.5}
    paths = [f"checkpoints/run-2024/epoch_{at}/predictions.npy" for at in range(2)]
    lines = str(rank([0], dict.fromkeys(paths, (0,)))).splitlines()
    assert [line.split()[0] for line in lines[1:3]] == ["epoch_0", "epoch_1"]


def test_the_table():
    hits = {"old": [1] * 50 + [0] * 50, "new": [1] * 80 + [0] * 20, "next": [1] * 78 + [0] * 22}
    assert str(rank_hits(hits)).splitlines() == [
        "model  accuracy      95% interval   p-value",
        "new      80.00%  71.12% to 86.66%            best",
        "next     78.00%  68.93% to 85.00%       0.5  tied",
        "old      50.00%  40.38% to 59.62%  5.59e-09",
        "1 model is not significantly worse than the best, at the 5% level.",
        "Each p-value is that of a paired test against the best, with Holm's correction",
        "for 3 pairs.",
        "Each model was scored on the same 100 rows.",
    ]


def test_without_a_test_every_model_is_tied_and_the_table_says_why():
    ranking = rank_hits({"a": [[1] * 99], "b": [[0] * 99]})
    assert ranking.tied_with_best == ["a", "b"]
    assert "No model can be told from the best: one sequence" in str(ranking)
    assert rank([0], {"only": [0]}).tied_with_best == ["only"]
    assert "No rows" in str(rank([], {"a": [], "b": []}))


def test_an_error_names_its_model_as_text():
    with pytest.raises(InputError, match=r"models\['\{k\}'\] has 0.5 at row 1"):
        rank([0, 1], {"y_true": [0, 1], "{k}": [0, 0.5]})
    with pytest.raises(
        InputError, match=r"models\['a'\] of shape \(2,\) does not fit models\['b'\]"
    ):
        rank_hits({"a": [0, 1], "b": [1]})
    with pytest.raises(InputError, match="no model named 'c'"):
        rank([0], {"a": [0]}).interval("c")


@pytest.mark.parametrize("models", [{}, [[0], [0]], {1: [0], "1": [0]}, dict.fromkeys(range(1001))])
def test_models_need_distinct_names(models):
    with pytest.raises(InputError, match="models must"):
        rank([0], models)
