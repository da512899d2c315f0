"""A metric's first named columns say what its integer labels mean, wherever its count goes."""

import copy
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

import hitrate
from hitrate import SparseCategoricalAccuracy as Metric

STORED = Path(__file__).parents[1] / "stored" / "format-3"
LABELS, FRAME = [0, 1, 1], pd.DataFrame({"dog": [0.9, 0.2, 0.6], "cat": [0.1, 0.8, 0.4]})
SWAPPED = FRAME[["cat", "dog"]]


def fed(frame=FRAME):
    metric = Metric()
    metric.update_state(LABELS, frame)
    return metric


def loaded(text):
    metric = fed(SWAPPED)
    metric.load_state_dict(json.loads(text))
    return metric


def merged():
    metric = Metric()
    metric.merge_state([Metric(), fed()])
    return metric


WAYS = {
    "pickle": lambda: pickle.loads(pickle.dumps(fed())),
    "copy": lambda: copy.copy(fed()),
    "state": lambda: loaded(json.dumps(fed().state_dict())),
    "merge": merged,
    "stored state": lambda: loaded((STORED / "metrics.json").read_text()),
    "stored pickle": lambda: pickle.loads((STORED / "metrics.pickle").read_bytes()),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_order_goes_with_the_count(way):
    metric = WAYS[way]()
    metric.update_state(LABELS, SWAPPED)
    assert (metric.total, metric.count) == (4, 6)


def test_counts_in_two_orders_do_not_merge():
    for metric in (fed(), Metric()):
        before = metric.state_dict()
        with pytest.raises(hitrate.InputError, match="in the same order"):
            metric.merge_state([fed(), fed(SWAPPED)])
        assert metric.state_dict() == before
    metric.merge_state([fed(), fed(SWAPPED[FRAME.columns])])
    assert (metric.total, metric.count) == (4, 6)


def test_a_state_without_an_order_stays_in_format_1_and_brings_none():
    state = fed(FRAME.to_numpy()).state_dict()
    assert state["format"] == 1
    assert loaded(json.dumps(state))(LABELS, FRAME) == 4 / 6


@pytest.mark.parametrize("names", [None, "ab", [1, 2], ["a", "a"]])
def test_a_damaged_order_is_refused(names):
    state = fed().state_dict()
    state["counts"]["column_classes"] = names
    with pytest.raises(hitrate.InputError, match="damaged"):
        Metric().load_state_dict(state)
