"""Tables as people save them give the clean result, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hitrate

pytestmark = pytest.mark.usefixtures("small_blocks")

NAMES = ["cat", "dog", "emu", "fox"]


def write(name, text):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)


def save(table, name, **options):
    (table.to_parquet if name.endswith(".parquet") else table.to_csv)(name, **options)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


@pytest.fixture
def table(run):
    columns = {f"p_{at}": column for at, column in enumerate(run[1].T)}
    return pd.DataFrame({"id": range(100, 160), "label": run[0], **columns})


@pytest.fixture
def check(run, command):
    """Asserts that a command line counts the confusion matrix of `run`."""
    np.save("labels.npy", run[0])
    np.save("scores.npy", run[1])
    expected = np.zeros((4, 4), int)
    np.add.at(expected, (run[0], run[1].argmax(axis=1)), 1)

    def check(arguments):
        report = command.json(f"score {arguments} --confusion")
        assert report["confusion"] == expected.tolist()
        return report

    return check


SAVED_AS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "double spaced": lambda text: text.replace("\n", "\r\r\n"),
    "no last newline": str.rstrip,
    "title": lambda text: "Run 7, final\n\n" + text,
    "padded title": lambda text: "Run 7,,,,,\naccuracy,0.5,,,,\n,,,,,\n" + text,
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("\n130", "\n\n,,,,,\n  \n130") + ",,,,,\n\n",
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "upper case": str.upper,
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows-1252": lambda text: ("R\xe9sultats\n\n" + text).encode("cp1252"),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
}


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize("sources", ["run.csv:label run.csv:p_*", "run.csv run.csv"])
def test_ways_to_save_a_csv(table, check, change, sources):
    write("run.csv", SAVED_AS[change](table.to_csv(index=False, lineterminator="\n")))
    check(sources)


def test_line_breaks_between_quotes(table, check):
    save(table.assign(text='one,\n\n"two"\nthree'), "run.csv")
    check("run.csv run.csv")


@pytest.mark.parametrize("later", ["plain", 'a "quoted" word'])
def test_an_open_quote_swallows_no_rows(command, later):
    rows = ["label\tpred\ttext", *["1\t1\tplain"] * 9, '0\t1\t"Hello', f"0\t0\t{later}"]
    write("run.tsv", "\n".join(rows) + "\n")
    assert command.json("score run.tsv run.tsv")["count"] == 11
    write("run.csv", "\n".join(rows).replace("\t", ",") + "\n")
    command.refuses("score run.csv run.csv", "run.csv, line 11 opens a quote")


def test_text_that_looks_like_a_comment_is_a_row(table, check):
    save(table.set_axis(["# A heading", "plain"] * 30).rename_axis("text"), "run.csv")
    check("run.csv run.csv")


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
@pytest.mark.parametrize("wanted", ["", ":*", ":p*", ":p_0,p_1,p_2,p_3"])
def test_ids_indexes_labels_and_predictions_are_not_scores(run, table, check, name, wanted):
    table = table.assign(pred=run[1].argmax(1), note="text", ImageId=7).set_axis(
        np.arange(60)[::-1] ** 2
    )
    save(table, name)
    check(f"labels.npy {name}{wanted}")


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
def test_pandas_defaults(run, check, command, index, header):
    pd.DataFrame(run[1]).to_csv("scores.csv", index=index, header=header)
    if index and not header:
        command.refuses("score labels.npy scores.csv", "'column1'", "whole numbers")
        check("labels.npy scores.csv:column[2-5]")
    else:
        check("labels.npy scores.csv")


def test_a_series_with_pandas_header_of_zero(run, check, command):
    pd.Series(run[0]).to_csv("indexed.csv")
    check("indexed.csv scores.npy")
    pd.Series(run[0]).to_csv("labels.csv", index=False)
    pd.DataFrame(run[1]).to_csv("scores.csv", index=False)
    command.refuses("score labels.csv scores.csv", "labels.csv starts with '0'")
    check("labels.csv:0 scores.csv:0,1,2,3")


def test_row_names_as_r_writes_them(table, check):
    table.drop(columns="id").to_csv("run.txt", sep=" ", index_label=False)
    check("run.txt run.txt")


@pytest.mark.parametrize(
    "options",
    [{}, {"fmt": "%12.7f"}, {"delimiter": ",", "newline": ",\n"}, {"header": "a b c d"}],
)
def test_savetxt(run, check, options):
    np.savetxt("labels.txt", run[0], **options)
    np.savetxt("scores.txt", run[1], **options)
    check("labels.txt scores.txt")


@pytest.mark.parametrize("labels_first", [False, True])
def test_labels_beside_scores_without_a_header(run, check, command, labels_first):
    np.savetxt("run.txt", np.column_stack(run if labels_first else run[::-1]))
    label = "column1" if labels_first else "column5"
    command.refuses("score labels.npy run.txt", repr(label), "whole numbers")
    check(f"run.txt:{label} run.txt")


def test_sorted_labels_beside_probabilities(command):
    labels = np.repeat([0, 1], 600)
    np.save("labels.npy", labels)
    np.savetxt("run.txt", np.column_stack([labels, np.tile([0.7, 0.3], (1200, 1))]))
    command.refuses("score labels.npy run.txt", "'column1'", "do not add up to 1")


@pytest.mark.parametrize(
    ("extra", "values"),
    [
        ("fold", np.arange(60) % 5),
        ("loss", np.linspace(0.5, 2, 60)),
        ("weight", 0.5),
        ("anything", np.linspace(0.9, 0.1, 60)),
    ],
)
def test_a_column_without_which_the_rows_add_up_is_no_score(run, check, extra, values):
    save(pd.DataFrame(softmax(run[1]), columns=NAMES).assign(**{extra: values}), "run.csv")
    check("labels.npy run.csv")


def test_a_column_of_zeros_may_be_a_class_or_not(run, check, command):
    save(pd.DataFrame(softmax(run[1]), columns=NAMES).assign(fold=0), "run.csv")
    command.refuses("score labels.npy run.csv", "'fold'", "integer zeros")
    check("labels.npy run.csv:cat,dog,emu,fox")


def test_classes_may_be_named_id_or_label(run, check):
    save(pd.DataFrame(run[1], columns=["en", "id", "label", "index"]), "run.csv")
    assert check("labels.npy run.csv")["classes"] == ["en", "id", "label", "index"]


@pytest.mark.parametrize("numbers", [[1, 2, 10, 11], [-1, 0, 1, 5]])
def test_numbered_columns_are_those_classes(run, check, numbers):
    table = pd.DataFrame(run[1], columns=[f"p_{number}" for number in numbers])
    save(table.iloc[:, [0, 2, 3, 1]].assign(label=np.array(numbers)[run[0]]), "run.csv")
    assert check("run.csv:label run.csv:p_*")["classes"] == numbers


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
@pytest.mark.parametrize("prefix", ["", "prob_"])
def test_text_labels_name_the_columns(run, check, name, prefix):
    table = pd.DataFrame(run[1], columns=NAMES).add_prefix(prefix)
    save(table.assign(species=pd.Categorical.from_codes(run[0], NAMES)), name)
    assert check(f"{name}:species {name}")["classes"] == NAMES


def test_named_columns_follow_the_classes_file(run, check, command):
    save(pd.DataFrame(run[1], columns=NAMES).iloc[:, ::-1], "run.csv")
    write("classes.txt", "\ufeff" + "\r\n".join(NAMES).title() + "\r\n\r\n")
    check("labels.npy run.csv --classes classes.txt")
    write("classes.txt", "cat\ndog\nemu\nwolf\n")
    command.refuses("score labels.npy run.csv --classes classes.txt", "only some of the classes")


def test_one_hot_labels_follow_the_scores_by_name(run, check):
    save(pd.get_dummies(np.array(NAMES)[run[0]]).iloc[:, ::-1].add_prefix("is_"), "labels.csv")
    save(pd.DataFrame(run[1], columns=NAMES).add_prefix("p_"), "scores.csv")
    check("labels.csv scores.csv")


def test_two_models_are_matched_by_column_name_and_id(run, table, command):
    table = table.rename(columns={f"p_{at}": name for at, name in enumerate(NAMES)})
    save(table, "a.csv")
    save(table.iloc[::-1, ::-1], "b.parquet")
    comparison = command.json("compare a.csv a.csv b.parquet --id id")
    assert (comparison["only_a"], comparison["only_b"]) == (0, 0)
    assert comparison["accuracy_b"] == np.mean(run[1].argmax(axis=1) == run[0])


@pytest.mark.parametrize(("a", "b"), [("p_1,p_2", "p_0,p_1"), ("cat,dog", "cat,emu")])
def test_two_models_with_other_classes(command, a, b):
    write("a.csv", f"label,{a}\n1,0.3,0.7\n")
    write("b.csv", f"{b}\n0.3,0.7\n")
    command.refuses("compare a.csv a.csv b.csv", "b.csv", "only some of the classes")


def test_a_classes_file_overrules_numbered_columns(run, check):
    save(pd.DataFrame(run[1], columns=["V1", "V2", "V3", "V4"]), "run.csv")
    write("classes.txt", "0\n1\n2\n3\n")
    check("labels.npy run.csv --classes classes.txt")


def test_a_parquet_column_of_nulls_is_not_passed_over(table, command):
    save(table.assign(p_4=None), "run.parquet")
    command.refuses("score run.parquet run.parquet", "row 0, column 'p_4' is empty")


def test_numbers_among_text_classes_are_names(command):
    write("run.csv", "label,1,2,other\n1,0.8,0.1,0.1\n2,0.1,0.8,0.1\n")
    write("classes.txt", "1\n2\nother\n")
    assert command.json("score run.csv run.csv --classes classes.txt")["hits"] == 2
    assert command.json("score run.csv run.csv")["hits"] == 2
    save(pd.read_csv("run.csv"), "run.parquet")
    assert command.json("score run.parquet run.parquet")["hits"] == 2


@pytest.mark.parametrize("header", ["", "label\n", "\nLabel\n"])
def test_one_column_of_text(command, header):
    write("labels.txt", header + "sea lion\nNA\nsea lion \nNA\n")
    write("guesses.txt", header + "sea lion\nsea lion\nsea lion\nNA\n")
    report = command.json("score labels.txt guesses.txt")
    assert (report["classes"], report["hits"], report["count"]) == (["NA", "sea lion"], 3, 4)


def test_a_first_word_that_may_be_a_header(command):
    write("a.csv", "species\ncat\ndog\n")
    command.refuses("score a.csv a.csv", "'species'", "may be a header or data")
    assert command.json("score a.csv:species a.csv:species")["count"] == 2
    assert command.json("score a.csv:column1 a.csv:column1")["count"] == 3


def test_bools_thresholds_weights_and_ignored_text(command):
    write("run.csv", "label,score,weight\nTrue,0.9,3\nFalse,0.6,1\nFalse,0.2,0.5\n")
    report = command.json("score run.csv run.csv --threshold 0.5 --weights run.csv")
    assert report["accuracy"] == 3.5 / 4.5
    write("run.csv", "label,pred\ncat,cat\n-1,dog\ndog,cat\npad,cat\n")
    report = command.json("score run.csv run.csv --ignore-class=-1,pad")
    assert (report["hits"], report["count"], report["ignored"]) == (1, 2, 2)


def test_a_fraction_after_many_whole_numbers_is_not_rounded(command):
    write("run.csv", "label,p_0,p_1\n" + "0,1,0\n" * 900 + "1,0.3,0.4\n")
    assert command.json("score run.csv run.csv")["hits"] == 901


def test_two_tables_of_integers_may_be_predicted_classes(command):
    write("a.csv", "t_0,t_1\n4,2\n3,5\n")
    write("b.csv", "t_0,t_1\n4,1\n3,5\n")
    command.refuses("score a.csv:t_* b.csv:t_*", "--predicted")
    assert command.json("score a.csv:t_* b.csv:t_* --predicted")["hits"] == 3


@pytest.mark.parametrize("name", ["submission.csv", "submission.parquet"])
@pytest.mark.parametrize("column", ["id", "ImageId"])
def test_a_submission_sorted_differently(table, check, command, name, column):
    table = table.assign(id=table.id + 2**60).rename(columns={"id": column})
    save(table[[column, "label"]].assign(Usage="Public"), "solution.csv", index=False)
    save(table.drop(columns="label").sample(frac=1, random_state=0), name, index=False)
    command.refuses(f"score solution.csv {name}", "solution.csv, line 2", f"--id '{column}'")
    check(f"solution.csv {name} --id {column}")
    joined = hitrate.evaluate(hitrate.open("solution.csv", id=column), hitrate.open(name))
    assert joined.hits == hitrate.evaluate(table.label, table.iloc[:, 2:]).hits


@pytest.mark.parametrize(
    ("submission", "mention"),
    [
        ("b,1\na,0\n", "solution.csv, line 4 has the id 'c', which submission.csv lacks"),
        ("b,1\na,0\nc,1\nd,1\n", "submission.csv, line 5 has the id 'd'"),
        ("b,1\na,0\nb,1\n", "line 4 repeats the id 'b' of submission.csv, line 2"),
        ("b,1\na,0\n,1\n", "submission.csv, line 4, column 'id' is empty"),
        ("c,0.5\nb,1\na,0\n", "submission.csv, line 2, column 'label' has 0.5"),
    ],
)
def test_bad_joins(command, submission, mention):
    write("solution.csv", "id,label\na,0\nb,1\nc,1\n")
    write("submission.csv", "id,label\n" + submission)
    command.refuses("score solution.csv submission.csv --id id", mention)


def test_shards_of_a_table(table, check, command):
    save(table[:0], "part-1.csv")
    save(table[:25], "part-2.csv")
    save(table[25:].iloc[:, ::-1], "part-10.csv", sep=";")
    check("part-*.csv part-*.csv")
    save(table[:5].assign(p_4=0.5), "part-11.csv")
    command.refuses("score part-*.csv part-*.csv", "part-11.csv", "'p_4'")


@pytest.mark.parametrize("kind", [pa.list_(pa.float32()), pa.list_(pa.float64(), 4)])
def test_a_parquet_list_column(run, check, kind):
    table = pa.table({"label": run[0], "logits": pa.array(run[1].tolist(), kind)})
    pq.write_table(table, "run.parquet", row_group_size=25)
    check("run.parquet:label run.parquet:logits")
    check("run.parquet run.parquet")


@pytest.mark.parametrize(
    ("bad", "mention"), [([1.0], "a list of 1 values"), (None, "is empty"), ([1, None], "is empty")]
)
def test_bad_parquet_lists(command, bad, mention):
    logits = [[0.5, 0.2]] * 20 + [bad]
    pq.write_table(pa.table({"label": [0] * 21, "logits": logits}), "run.parquet")
    command.refuses(
        "score run.parquet run.parquet", "run.parquet, row 20, column 'logits'", mention
    )


@pytest.mark.parametrize("rows_per_group", [20, 50])
def test_many_parquet_columns(rows_per_group):
    scores = np.random.default_rng(0).random((50, 40))
    save(pd.DataFrame(scores).add_prefix("p."), "run.parquet", row_group_size=rows_per_group)
    np.testing.assert_array_equal(hitrate.open("run.parquet")[:], scores)


def test_parquet_cut_short(table, command):
    write("run.parquet", table.to_parquet()[:-20])
    command.refuses("score run.parquet run.parquet", "run.parquet is damaged or cut short")


@pytest.mark.parametrize("rows_before", [1, 700])
@pytest.mark.parametrize(
    ("row", "mention"),
    [
        ("1,,0.5", ", column 'p_0' is empty"),
        (",0.5,0.5", ", column 'label' is empty"),
        ("1,0.5,n/a", ", column 'p_1' holds 'n/a'"),
        ("n/a,0.5,0.5", "'n/a'"),
        ("0x1,0.5,0.5", "'0x1'"),
        ("1,0.5", "cells: 2, not 3"),
        ("1,0.5,0.2,0.3", "cells: 4, not 3"),
        ("7,0.5,0.5", ", column 'label' has 7"),
    ],
)
def test_a_bad_row_is_named_by_its_line(command, rows_before, row, mention):
    good = "0,0.6,0.4\n"
    write("run.csv", f"Title\nlabel,p_0,p_1\n{good * rows_before}\n{row}\n{good * 5}")
    command.refuses("score run.csv:label run.csv:p_*", f"run.csv, line {rows_before + 4}", mention)


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("", "is empty"),
        ("label,p_0,p_1\n", "has no rows"),
        (bytes(range(256)), "is not text"),
        ("0.1,0.9\n0.2,0.8\n" + "0.1,0.2,0.7\n" * 3, "line 1 has the wrong number of cells"),
        ("0.1,n/a,0.7\n" + "0.1,0.2,0.7\n" * 4, "line 1, column 'column2' holds 'n/a'"),
        ("a.jpg,,\n" + "".join(f"{at}.jpg,0.1,0.9\n" for at in range(4)), "line 1"),
        ("[0.1,0.2,0.3,0.4]\n" * 5, "holds '[0.1'"),
        ("p_0;p_1\n" + "1,234;2,345\n" * 5, "holds '1,234'"),
        ("p_0,p_1,p_1\n" + "0.1,0.2,0.7\n" * 5, "several columns for one class"),
        ("cat,dog,loss\n" + "1.5,0.2,0.7\n" * 5, "'loss'"),
    ],
)
def test_bad_tables(command, text, mention):
    np.save("labels.npy", np.zeros(5, int))
    write("bad.csv", text)
    command.refuses("score labels.npy bad.csv", "bad.csv", mention)


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("caf\xe9,cafe\u0301\nb,b\n", "line 2, column 'pred' has 'cafe\\u0301', which looks"),
        ("a,b\nlabel,pred\nb,b\n", "line 3 repeats the header"),
        ("-,-\n" + "1,1\n" * 20, "line 2, column 'label' holds '-'"),
        ("about 0,0\n1,1\n", "line 2, column 'label' holds 'about 0'"),
        ("0,0\n1,one\n2,two\n", "line 3, column 'pred' holds 'one'"),
        ("#DIV/0!,1\n1,1\n", "line 2, column 'label' holds '#DIV/0!'"),
        ("a,\nb,\n", "line 2, column 'pred' is empty"),
    ],
)
def test_a_slip_does_not_become_a_class(command, text, mention):
    write("run.csv", "label,pred\n" + text)
    command.refuses("score run.csv:label run.csv:pred", mention)


@pytest.mark.parametrize("digits", [19, 30])
def test_long_ids_stay_distinct(command, digits):
    a, b = (10 ** (digits - 1) + each for each in (1, 2))
    write("a.csv", f"key,label\n{a},0\n{b},1\n")
    write("b.csv", f"key,pred\n{b},1\n{a},0\n")
    command.refuses("score a.csv b.csv", "different orders")
    assert command.json("score a.csv b.csv --id key")["hits"] == 2


@pytest.mark.parametrize("name", ["run.csv", "run.jsonl"])
def test_classes_that_floats_would_merge(command, name):
    a, b = 2**60, 2**60 + 1
    table = pd.DataFrame({"label": [a, b, b], "pred": [a, a, b]})
    write("run.csv", table.to_csv(index=False))
    write("run.jsonl", table.to_json(orient="records", lines=True))
    assert command.json(f"score {name} {name} --classes {a},{b}")["hits"] == 2


def test_classes_that_look_like_fractions():
    write("run.csv", "label,pred\n1.1,1.1\n1.2,1.1\n")
    assert (
        hitrate.accuracy(
            *map(hitrate.open, ["run.csv:label", "run.csv:pred"]), classes=["1.1", "1.2"]
        )
        == 0.5
    )


def test_ids_that_passed_through_floats(command):
    write("a.csv", "id,label\n1,0\n2,1\n")
    write("b.csv", "id,label\n2.0,1\n1.0,0\n")
    assert command.json("score a.csv b.csv --id id")["hits"] == 2


def test_a_missing_column_lists_the_others(table, command):
    save(table, "run.csv", index=False)
    command.refuses("score run.csv:y run.csv", "no column 'y'", "'id', 'label', 'p_0'")
    command.refuses("score run.csv run.csv:q_*", "no column 'q_*'")


@pytest.mark.parametrize("text", ["id,label\n1,0\n2,1\n", "y_true\n0\n1\n"])
def test_the_labels_are_never_their_own_predictions(command, text):
    write("run.csv", text)
    command.refuses("score run.csv run.csv", "which columns hold the predictions")


def test_empty_rows_in_different_places_may_be_missing_values(command):
    write("a.csv", "label\n0\n\n1\n2\n")
    write("b.csv", "pred\n0\n1\n\n2\n")
    command.refuses("score a.csv b.csv", "a.csv, line 4", "empty row")
    write("b.csv", "pred\n0\n1\n2\n")
    assert command.json("score a.csv b.csv")["hits"] == 3


def test_a_table_is_a_lazy_array(run, table):
    save(table, "run.csv")
    source = hitrate.open("run.csv:p_*")
    assert source.shape == (60, 4)
    for rows in (slice(40, 50), slice(3, 30), slice(0, 0)):
        np.testing.assert_array_equal(source[rows].astype(np.float32), run[1][rows])


def test_a_lone_zero_above_both_columns_is_settled_by_the_user(command):
    pd.Series([0, 1, 1, 2]).to_csv("labels.csv", index=False)
    pd.Series([0, 1, 0, 0]).to_csv("predicted.csv", index=False)
    with pytest.raises(ValueError, match=r"starts with '0'.*labels.csv:0.*labels.csv:column1"):
        hitrate.evaluate(hitrate.open("labels.csv"), hitrate.open("predicted.csv"))
    assert command.json("score labels.csv:0 predicted.csv:0")["accuracy"] == 2 / 4
    assert command.json("score labels.csv:column1 predicted.csv")["accuracy"] == 3 / 5


def test_a_loss_among_named_logits_is_not_a_class(run, check):
    pd.DataFrame(run[1], columns=NAMES).assign(loss=99.5).to_csv("logits.csv", index=False)
    with pytest.raises(ValueError, match="'loss'"):
        hitrate.evaluate(run[0], hitrate.open("logits.csv"))
    check(f"labels.npy logits.csv:{','.join(NAMES)}")


@pytest.mark.parametrize("below", ["1,1\n2,1\n", "true,true\nfalse,true\n"])
def test_words_above_a_few_classes_may_be_a_row(command, below):
    write("run.csv", "cat,cat\n" + below)
    command.refuses("score run.csv:column1 run.csv:column2", "may be a header or data")
    classes = ",".join(dict.fromkeys(["cat", *below.replace(",", " ").split()]))
    report = command.json(f"score run.csv:column1 run.csv:column2 --classes {classes}")
    assert (report["hits"], report["count"]) == (2, 3)


def test_columns_by_position_work_below_a_header(command):
    write("run.csv", "answer,guess\n" + "1,1\n0,1\n" * 10)
    assert command.json("score run.csv:column1 run.csv:column2")["count"] == 20
    write("labels.csv", "answer\n1\n0\n")
    write("guesses.txt", "1\n1\n")
    assert command.json("score labels.csv:column1 guesses.txt")["count"] == 2


@pytest.mark.parametrize("name", ["run.csv", "run.jsonl"])
@pytest.mark.parametrize("rows_before", [0, 600])
@pytest.mark.parametrize("large", [2**51, 2**53 + 1, -(2**62)])
def test_a_label_that_a_float_may_round(command, name, rows_before, large):
    table = pd.DataFrame({"label": [1] * rows_before + [large], "pred": 1})
    write("run.csv", table.to_csv(index=False))
    write("run.jsonl", table.to_json(orient="records", lines=True))
    line = rows_before + 1 + (name == "run.csv")
    command.refuses(
        f"score {name} {name}", f"line {line}, column 'label'", "too large", "--classes"
    )
    report = command.json(f"score {name} {name} --classes=1,{large}")
    assert (report["hits"], report["count"]) == (rows_before, rows_before + 1)


def test_a_line_that_is_too_long(command, monkeypatch):
    monkeypatch.setattr("hitrate.sources.formats.lines._MOST_LINE_BYTES", 2**20)
    write("run.csv", "label,pred\n" + "1" * 2**21)
    command.refuses("score run.csv run.csv", "more than 1 MiB")


def test_a_word_among_numbers_is_a_class_if_it_recurs_or_is_listed(command):
    write("run.csv", "label,pred\n0,0\nother,other\n1,0\n")
    assert command.json("score run.csv run.csv")["hits"] == 2
    write("run.csv", "label,pred\n0,0\nother,1\n1,1\n")
    command.refuses("score run.csv run.csv", "If it is a class, list every class in --classes")
    assert command.json("score run.csv run.csv --classes 0,1,other")["hits"] == 2


def test_a_join_keeps_classes_of_any_size_and_later_fractions(command):
    labels = [0] * 600 + [127, 128, 40_000, 3_000_000]
    table = pd.DataFrame({"id": range(604), "label": labels})
    save(table, "a.csv", index=False)
    write("b.csv", table.assign(label=table.label % 256)[::-1].to_csv(index=False) + "\n")
    assert command.json("score a.csv b.csv --id id")["hits"] == 602
    write("b.csv", table.to_csv(index=False).replace("600,127", "600.0,127.0"))
    assert command.json("score a.csv b.csv --id id")["hits"] == 604


def test_an_open_quote_far_from_the_end_is_named_by_its_line(command, monkeypatch):
    monkeypatch.setattr("hitrate.sources.formats.lines.CHUNK_BYTES", 2**20)
    write("run.csv", "label,pred,text\n" + "1,1,a\n" * 600 + '1,1,"a\n' + "1,1,a\n" * 30_000)
    command.refuses("score run.csv run.csv", "run.csv, line 602")


def test_an_index_that_repeats_as_after_concat(run, check):
    batches = np.arange(60) % 8
    save(pd.DataFrame(run[1], batches, NAMES), "scores.csv")
    save(pd.DataFrame({"label": np.array(NAMES)[run[0]]}, batches), "labels.csv")
    check("labels.csv scores.csv")


@pytest.mark.parametrize("shift", range(3))
def test_the_encoding_of_a_long_file_whose_lines_end_in_returns(shift):
    write("run.csv", f"label,pred{' ' * shift}\r" + "€€€€,€€€€\r" * 45_000)
    assert hitrate.open("run.csv:label")[:1].tolist() == ["€€€€"]
