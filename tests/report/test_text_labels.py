"""Labels as text, and as columns of pandas, Polars and Arrow."""

import enum

import numpy as np
import pytest

from hitrate import Evaluator, evaluate

LABELS = ["dog", "cat", "dog", "émeu", "dog"]
PREDICTED = ["dog", "dog", "cat", "émeu", "dog"]


def pandas_column(dtype):
    # An index out of order must not realign the rows.
    return lambda values: pytest.importorskip("pandas").Series(
        values, index=range(len(values), 0, -1), dtype=dtype
    )


def polars_column(dtype):
    def column(values):
        pl = pytest.importorskip("polars")
        enum = pl.Enum(["unused", "émeu", "dog", "cat"])
        series = pl.Series(values, dtype=enum if dtype == "Enum" else getattr(pl, dtype))
        return pl.concat([series[:2], series[2:]], rechunk=False)

    return column


def pandas_categories(values):
    return pytest.importorskip("pandas").Categorical(values, ["unused", "émeu", "dog", "cat"])


def numpy_strings(values):
    if not hasattr(np.dtypes, "StringDType"):
        pytest.skip("NumPy 2 brought StringDType")
    return np.array(values, np.dtypes.StringDType(na_object=None))


WITH_MISSING_VALUES = {
    "list": list,
    "objects": lambda values: np.array(values, object),
    "StringDType": numpy_strings,
    "pandas default": pandas_column(None),
    "pandas object": pandas_column(object),
    "pandas string": pandas_column("string"),
    "pandas category": pandas_column("category"),
    "pandas Categorical": pandas_categories,
    "pandas Index": lambda values: pytest.importorskip("pandas").Index(values),
    "pandas table": lambda values: pandas_column(None)(values).to_frame(),
    "Polars String": polars_column("String"),
    "Polars Categorical": polars_column("Categorical"),
    "Polars Enum": polars_column("Enum"),
    "Polars table": lambda values: polars_column("String")(values).to_frame(),
    "Arrow": lambda values: pytest.importorskip("pyarrow").chunked_array([values]),
}
COLUMNS = {
    **WITH_MISSING_VALUES,
    "fixed width": np.array,
    "strided": lambda values: np.repeat(values, 2)[::2],
    "byte-swapped": lambda values: np.array(values, ">U8"),
    "bytes": lambda values: np.array([value.encode() for value in values]),
}


# Long columns take a path of their own.
short_and_long = pytest.mark.parametrize("repeats", [1, 1500])


@short_and_long
@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_of_text_finds_its_classes_sorted(column, repeats):
    for y_pred in (column(PREDICTED * repeats), PREDICTED * repeats):
        report = evaluate(column(LABELS * repeats), y_pred, confusion=True)
        assert report.classes == ["cat", "dog", "émeu"]
        assert (report.confusion / repeats).tolist() == [[0, 1, 0], [1, 2, 0], [0, 0, 1]]


@short_and_long
@pytest.mark.parametrize("column", WITH_MISSING_VALUES.values(), ids=WITH_MISSING_VALUES)
def test_a_missing_value_is_refused_unless_its_row_has_no_weight(column, repeats):
    gap = column(["dog", "cat", None, "dog"] * repeats)
    full = column(["dog", "dog", "cat", "dog"] * repeats)
    with pytest.raises(ValueError, match=r"y_true has .* at row 2"):
        evaluate(gap, full)
    with pytest.raises(ValueError, match=r"y_pred has .* at row 2"):
        evaluate(full, gap)
    report = evaluate(gap, full, [1, 1, 0, 1] * repeats)
    assert (report.classes, report.accuracy) == (["cat", "dog"], 2 / 3)


@short_and_long
@pytest.mark.parametrize("dtype", [object, "category", "Int64", "float64"])
def test_numbers_in_any_pandas_column_are_ids(dtype, repeats):
    def column(values):
        return pandas_column(dtype)(values * repeats)

    assert evaluate(column([2, 0, 2]), column([2, 0, 0])).recall[[0, 2]].tolist() == [1, 0.5]
    with pytest.raises(ValueError, match="at row 1"):
        evaluate(column([2, None, 2]), column([2, 0, 0]))


def test_batches_may_bring_their_words_in_any_order():
    evaluator, other = Evaluator(confusion=True), Evaluator(confusion=True)
    evaluator.update_state([], [])
    evaluator.update_state(LABELS[3:], PREDICTED[3:])
    evaluator.update_state([], [])
    other.update_state(LABELS[:3], PREDICTED[:3])
    evaluator.merge_state([other])
    assert evaluator.result().to_dict() == evaluate(LABELS, PREDICTED, confusion=True).to_dict()


def test_an_ignored_word_is_no_class_and_predicting_it_is_a_miss():
    report = evaluate(["O", "name", "name"], ["place", "O", "name"], ignore_class="O")
    assert (report.classes, report.accuracy, report.ignored) == (["name"], 0.5, 1)


def test_a_name_in_ignore_class_also_matches_its_position():
    report = evaluate([0, 1], [[0.2, 0.8]] * 2, classes=["cat", "dog"], ignore_class="cat")
    assert (report.count, report.accuracy) == (1, 1)


def test_classes_are_plain_text_whatever_held_them():
    labels = [enum.Enum("Pet", {"CAT": "cat"}, type=str).CAT, np.str_("dog"), b"fox"]
    assert repr(evaluate(labels, labels).classes) == "['cat', 'dog', 'fox']"


@pytest.mark.parametrize(
    ("y_pred", "message"),
    [(None, "NoneType"), (iter([0, 1]), "iterator"), (np.array([[1.0], [1, 2]], object), "stack")],
)
def test_other_objects_are_not_taken_for_text(y_pred, message):
    with pytest.raises(TypeError, match=f"y_pred .*{message}"):
        evaluate([0, 1], y_pred)


def test_text_that_looks_alike_stays_apart():
    words = ["", " ", "a", "a ", "A", "1", "1.0", "nan", "None"]
    assert evaluate(words, words).classes == sorted(words)


@pytest.mark.parametrize(
    ("y_true", "y_pred", "classes", "message"),
    [
        (["cat", "cow"], [[0.2, 0.8]] * 2, ["cat", "dog"], "y_true has 'cow' at row 1"),
        (["cat", "cat"], ["cat", "cow"], ["cat", "dog"], "y_pred has 'cow' at row 1"),
        (["cat", "dog"], [[0.2, 0.8]] * 2, None, "pass classes"),
        (["cat", "dog"], [0, 1], None, "pass classes"),
        (["1", "3"], [[0.2, 0.8]] * 2, [1, 2], "y_true has '3' at row 1"),
        (["cat", 1], ["cat", "cat"], None, "y_true has 1 at row 1"),
    ],
)
def test_text_without_a_class_is_refused(y_true, y_pred, classes, message):
    with pytest.raises(ValueError, match=message):
        evaluate(y_true, y_pred, classes=classes)


def test_ranked_words_may_hold_the_labels_only_in_later_places():
    labels, ranked = ["a", "b"], [["x", "a"], ["y", "b"]]
    assert evaluate(labels, ranked, ranked=True, k=2).top_k == {2: 1}
    with pytest.raises(ValueError, match="share none"):
        evaluate(["c", "d"], ranked, ranked=True, k=2)
