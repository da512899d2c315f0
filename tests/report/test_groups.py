"""`by`: a report for each group."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hitrate import Evaluator, InputError, evaluate


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{path}/{key}").items()}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("shape", "classes", "options"),
    [
        ((3000,), 3, {"confusion": True}),
        ((3000,), 200, {"k": (1, 3)}),
        ((30_000,), 90, {"confusion": True, "ties": "optimistic"}),
        ((60_000,), 70, {}),
        ((300, 17), 5, {"scores": "logits", "k": 2}),
        ((7, 90, 100), 4, {"confusion": True, "scores": "logits"}),
    ],
)
def test_a_groups_report_is_that_of_its_rows(shape, classes, options, weighted):
    random = np.random.default_rng(0)
    labels = random.integers(-1, classes, size=shape)
    scores = random.normal(size=(*shape, classes)).round(1).astype(np.float32)
    scores[labels == 1, 1] += 2
    if "scores" not in options:
        scores[::97, 0] = np.nan
    weights = random.exponential(size=shape).round(1) if weighted else None
    by, options = np.arange(shape[0]) % 3 * 2, {**options, "ignore_class": -1}
    cluster = random.integers(40, size=shape[0]) if classes == 5 else None
    report = evaluate(labels, scores, weights, by=by, cluster=cluster, **options)

    def alone(rows):
        tags = None if cluster is None else cluster[rows]
        own = None if weights is None else weights[rows]
        report = evaluate(labels[rows], scores[rows], own, cluster=tags, **options)
        return pytest.approx(leaves(report.to_dict() | unsorted))

    unsorted = {"most_confused": None, "groups": None, "worst_group": None}
    assert leaves(report.to_dict() | unsorted) == alone(slice(None))
    for key, group in pickle.loads(pickle.dumps(report)).groups.items():
        assert leaves(group.to_dict() | unsorted) == alone(by == key)
    accuracies = [group.accuracy for group in report.groups.values()]
    assert (accuracies, sorted(report.groups)) == (sorted(accuracies), [0, 2, 4])
    assert report.worst_group == next(iter(report.groups))


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        (["b", "a", "b"], ["b", "a"]),
        (np.array([b"b", b"a", b"b"]), ["b", "a"]),
        ([-5, 2**40, -5], [-5, 2**40]),
        ([0.5, 2.0, 0.5], [0.5, 2]),
        ([0.0, 1.0, -0.0], [0, 1]),
        ([True, False, True], [True, False]),
        (np.array([[7], [8], [7]]), [7, 8]),
        (np.array([1, "x", 1.0], object), [1, "x"]),
        ([2**63 + 1, 5, 2**63 + 1], [2**63 + 1, 5]),
        (pd.to_datetime(pd.Series(["2020", "2021", "2020"])), ["2020-01-01", "2021-01-01"]),
        (pd.Series(["b", "a", "b"], dtype="category"), ["b", "a"]),
        (pl.Series(["b", "a", "b"]), ["b", "a"]),
        (pd.cut(pd.Series([30, 70, 40]), [0, 50, 99]), ["(0, 50]", "(50, 99]"]),
        (
            np.array(["2020-01", "2021-02", "2020-01"], "datetime64[M]"),
            ["2020-01-01", "2021-02-01"],
        ),
        ([datetime.date(2020, 1, day) for day in (1, 2, 1)], ["2020-01-01", "2020-01-02"]),
    ],
)
def test_groups_may_be_numbers_or_text(by, keys):
    groups = evaluate([0, 0, 0], [0, 0, 1], by=by).groups
    assert [(key, type(key), each.accuracy) for key, each in groups.items()] == [
        (key, type(key), accuracy) for key, accuracy in zip(keys, (0.5, 1), strict=True)
    ]


@pytest.mark.parametrize("late", [-1, 2**17, 2**32, 2**63 - 1])
def test_a_late_group_need_not_be_a_small_id(late):
    by = np.append(np.zeros(9000, int), late)
    groups = evaluate(np.zeros(9001, int), by != 0, by=by).groups
    assert {key: group.count for key, group in groups.items()} == {late: 1, 0: 9000}


def test_groups_share_the_classes_of_the_whole():
    evaluator = Evaluator(confusion=True)
    evaluator.update_state(["dog", "fox"], ["dog", "dog"], by="north")
    evaluator.update_state(
        ["cat", "fox", "cat"], ["cat", "fox", "dog"], by=["south"] * 2 + ["north"]
    )
    report = evaluator.result()
    evaluator.update_state(["cat"], ["cat"], by="north")
    north = report.groups["north"]
    assert north.classes == ["cat", "dog", "fox"]
    assert north.confusion.tolist() == [[0, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert report.groups["south"].recall == pytest.approx([1, np.nan, 1], nan_ok=True)


def test_a_group_without_rows_is_last_and_never_the_worst():
    report = evaluate([9, 0], [0, 0], by=["a", "b"], ignore_class=9)
    assert (list(report.groups), report.worst_group) == (["b", "a"], "b")
    assert (evaluate([0], [0]).groups, evaluate([0], [0]).worst_group) == (None, None)


def test_the_table_shows_a_low_recall_behind_a_high_accuracy():
    labels, by = [1] * 6 + [0] * 94 + [0, 1] * 10, ["young"] * 100 + ["old"] * 20
    predicted = [1] + [0] * 99 + [0, 1] * 8 + [1, 0] * 2
    lines = str(evaluate(labels, predicted, by=by, classes=["well", "ill"])).splitlines()
    assert lines[lines.index("Groups, worst first") + 3].split()[:2] == ["young", "95.00%"]
    assert lines[lines.index("Groups, worst first") + 3].split()[-2:] == ["16.7%", "ill"]


def test_many_groups_of_many_classes_stay_small():
    ids = np.arange(100_000)
    report = evaluate(ids, ids - ids % 2, by=ids)
    assert (len(report.groups), report.groups[99_999].accuracy) == (100_000, 0)
    assert len(str(report).splitlines()) < 50
    with pytest.raises(InputError, match="more than 100,000"):
        evaluate(np.zeros(100_001, int), np.zeros(100_001, int), by=np.arange(100_001))


@pytest.mark.parametrize("name", ["by", "cluster"])
@pytest.mark.parametrize(
    ("tag", "message"),
    [
        (["a", None], "no value at row 1"),
        ([1.0, np.nan], "no value at row 1"),
        (pd.Series([pd.NA, "a"], dtype="string"), "no value at row 0"),
        (np.array(["2020", "NaT"], "datetime64[Y]"), "no value at row 1"),
        ([1, 2, 3], "one value for each sample"),
        ("site", r"frame\['site'\]"),
        ([1], "one value for each sample"),
        ([[1, 2], [1, 2]], "one value for each sample"),
    ],
)
def test_refusals(tag, message, name):
    with pytest.raises(InputError, match=message) as caught:
        evaluate([[0, 1], [0, 1]], [[0, 1], [0, 1]], axis=None, **{name: tag})
    assert caught.value.argument == name


@pytest.mark.parametrize("name", ["by", "cluster"])
def test_a_tag_comes_with_every_batch_or_with_none(name):
    for first, second in (({name: "a"}, {}), ({}, {name: "a"})):
        evaluator = Evaluator()
        evaluator.update_state([], [], **second)
        evaluator.update_state([0], [0], **first)
        before = evaluator.state_dict()
        with pytest.raises(InputError, match=f"{name} was given for some batches"):
            evaluator.update_state([0], [0], **second)
        assert evaluator.state_dict() == before


def test_a_number_and_its_text_are_no_two_groups():
    with pytest.raises(InputError, match="both the number 1 and the text '1'"):
        evaluate([0, 0], [0, 0], by=np.array([1, "1"], object))


def test_a_series_in_another_order_is_refused():
    frame = pd.DataFrame({"label": [0, 0, 1], "site": list("aab")})
    with pytest.raises(InputError, match="order"):
        evaluate(frame["label"], frame["label"], by=frame["site"][::-1])
