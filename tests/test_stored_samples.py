"""Format 3's losses, samples, clusters and groups must keep loading. Never write them again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import hitrate

STORED = Path(__file__).parent / "stored" / "format-3"

LABELS = np.array([[0, 1, -1], [2, 2, 1], [0, 0, 1], [1, -1, -1]])
A = (np.arange(36.0).reshape(4, 3, 3) * 7 % 11) / 4
B = A[:, ::-1]
OPTIONS = {"ignore_class": -1, "scores": "logits"}
TAGS = {"by": ["north", "south", "north", "north"], "cluster": [7, 7, 8, 9]}


def evaluators():
    tagged, plain = (hitrate.Evaluator((1, 2), bins=4, confusion=True, **OPTIONS) for _ in "ab")
    tagged.update_state(LABELS, A, [1, 2, 0.5, 1], **TAGS)
    plain.update_state([0, 1], [[2, 1, 0.5], [0, -np.inf, 1]])
    return {"tagged": tagged, "infinite": plain}


def results():
    return {
        "report": evaluators()["tagged"].result(),
        "comparison": hitrate.compare(LABELS, A, B, cluster=TAGS["cluster"], **OPTIONS),
        "ranking": hitrate.rank(LABELS, {"a": A, "b": B}, **OPTIONS),
    }


def assert_alike(loaded, fresh):
    assert loaded.to_dict(flat=True) == pytest.approx(fresh.to_dict(flat=True))
    assert str(loaded) == str(fresh)


@pytest.mark.parametrize("form", ["json", "pickle"])
@pytest.mark.parametrize("name", ["tagged", "infinite"])
def test_a_stored_evaluator_loads_and_counts_on(name, form):
    if form == "json":
        saved = json.loads((STORED / "evaluators.json").read_bytes())[name]
        loaded = hitrate.Evaluator.from_config(saved["options"])
        loaded.load_state_dict(saved)
    else:
        loaded = pickle.loads((STORED / "evaluators.pickle").read_bytes())[name]
    fresh = evaluators()[name]
    for each in (loaded, fresh):
        each.merge_state([evaluators()[name]])
    assert_alike(loaded.result(), fresh.result())


def test_stored_results_load():
    pytest.importorskip("numpy._core", reason="its arrays were pickled by NumPy 2")
    stored = (STORED / "results.pickle").read_bytes()
    loaded, fresh = pickle.loads(stored), results()
    for name in fresh:
        assert_alike(loaded[name], fresh[name])
    assert_alike(*(each["comparison"] + fresh["comparison"] for each in (loaded, fresh)))
    assert b"hitrate._" not in stored  # A private module's name would tie down the layout.


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_sequences_saved_without_their_sums_have_no_interval(folder):
    counters = pickle.loads((STORED.parent / folder / "counters.pickle").read_bytes())
    evaluator = counters["evaluator of logits"]
    evaluator.update_state([[0, 1]] * 3, [[-1.0, 2.0]] * 3)
    report = evaluator.result()
    assert (report.count, np.isnan([*report.interval(), report.exact_match]).all()) == (10, True)
    assert "saved without the sums" in str(report)
