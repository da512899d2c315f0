"""Each fix that a message offers gives the right number where the message says that it applies."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hitrate
from hitrate import evaluate

# Three rows, of which the first two are hits.
IDS, GUESSES = np.array([0, 2, 1]), np.array([0, 2, 0])
ONE_HOT = np.eye(3)[IDS]
SCORES = np.array([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7], [0.5, 0.3, 0.2]])
BITS, POSITIVE = np.array([0, 1, 1]), np.array([0.2, 0.9, 0.4])
TWO = np.column_stack([1 - POSITIVE, POSITIVE])
WORDS = np.array(["cat", "dog", "emu"])
FRAME = pd.DataFrame(SCORES * 5 - 1.1, columns=WORDS)
SHUFFLED = pd.Series(GUESSES, [9, 4, 7])
PADDED = np.vstack([SCORES, SCORES[:1]])


def case(advice, refused, followed=None, **options):
    """`refused` are the arguments of a call. Following the advice changes them, or adds options."""
    return pytest.param(advice, refused, followed or refused, options, id=advice)


IN_PYTHON = [
    case("count from 1, pass classes=range(1, 3 + 1)", (IDS + 1, SCORES), classes=range(1, 4)),
    case("-1 and 1, pass classes=[-1, 1]", (BITS * 2 - 1, TWO), classes=[-1, 1]),
    case("leave out, pass it as ignore_class", ([*IDS, -100], PADDED), ignore_class=-100),
    case("lack of a prediction, pass it as ignore_class", (IDS, [0, 2, -1]), ignore_class=-1),
    case("list all of them in classes", (IDS - 5, GUESSES - 5), classes=[-5, -4, -3]),
    case("padding, pass ignore_class=-1", ([*ONE_HOT, [0, 0, 0]], PADDED), ignore_class=-1),
    case("a weight of 0", ([*ONE_HOT, [0, 0, 0]], PADDED), sample_weight=[1, 1, 1, 0]),
    case("swap the two", (SCORES, IDS), (IDS, SCORES)),
    case("swap the two: the labels", (POSITIVE, BITS), (BITS, POSITIVE), threshold=0.5),
    case("take its argmax and use axis=None", (ONE_HOT, GUESSES), (IDS, GUESSES), axis=None),
    case("use threshold (0.5 for probabilities", (BITS, POSITIVE), threshold=0.5),
    case("0 for logits", (BITS, POSITIVE[:, None] - 0.5), threshold=0),
    case("pass axis=1", (IDS[:, None, None], SCORES[..., None, None]), axis=1),
    case("axis=None for class ids", (IDS[None], GUESSES[None]), axis=None),
    case("axis=None for class ids against", (IDS[None] * 1.0, GUESSES[None] * 1.0), axis=None),
    case("axis=-1 for one-hot", (ONE_HOT.astype(int), (SCORES * 10).astype(int)), axis=-1),
    case("which class each score is for", (WORDS[IDS], SCORES), classes=WORDS),
    case("which text each id is", (WORDS[IDS], GUESSES), classes=WORDS),
    case("list the classes as numbers", (IDS.astype(str), GUESSES), classes=[0, 1, 2]),
    case("pass ranked=True", (WORDS[IDS], WORDS[(-SCORES).argsort()]), ranked=True),
    case("list every class in classes", (["a", "b", "A"], ["a", "b", "b"]), classes=[*"abA"]),
    case("rename one side", (WORDS[IDS], ["c", "e", "c"]), (WORDS[IDS], WORDS[GUESSES])),
    case(
        "no class, pass it as ignore_class",
        ([*WORDS[IDS], "pad"], FRAME.iloc[[0, 1, 2, 0]]),
        ignore_class="pad",
    ),
    case("pass only the score columns", (IDS, FRAME.assign(loss=9.5)), (IDS, FRAME)),
    case(
        "pass classes or an array",
        (IDS, FRAME.assign(ape=-9.5)),
        (IDS, FRAME.assign(ape=-9.5).to_numpy()),
    ),
    case(
        "as with reindex",
        (pd.Series(IDS, [9, 4, 7]), SHUFFLED.sort_index()),
        (pd.Series(IDS, [9, 4, 7]), SHUFFLED.sort_index().reindex([9, 4, 7])),
    ),
    case("as from .to_numpy()", (pd.Series(IDS, [4, 7, 9]), SHUFFLED), (IDS, SHUFFLED)),
    case(
        "mask of rows to keep as sample_weight",
        (np.ma.masked_equal([*IDS, 9], 9), PADDED),
        ([*IDS, 0], PADDED),
        sample_weight=[True, True, True, False],
    ),
    case(
        "np.stack(column)", (IDS, pd.Series(list(SCORES))), (IDS, np.stack(pd.Series(list(SCORES))))
    ),
]


@pytest.mark.parametrize(("advice", "refused", "followed", "options"), IN_PYTHON)
def test_in_python(advice, refused, followed, options):
    with pytest.raises(hitrate.InputError) as raised:
        evaluate(*refused)
    assert advice in str(raised.value)
    report = evaluate(*followed, **options)
    assert (report.hits, report.count) == (2, 3)


DIGITS = ["1", "2", "0"]
WITH_OPTIONS = [
    (
        "pass y_pred[:, 1]",
        lambda: evaluate(BITS, TWO, threshold=0.5),
        lambda: evaluate(BITS, TWO[:, 1], threshold=0.5),
    ),
    (
        "leave out threshold",
        lambda: evaluate(BITS, TWO, threshold=0.5),
        lambda: evaluate(BITS, TWO),
    ),
    (
        "add it to classes",
        lambda: evaluate(WORDS[IDS], WORDS[GUESSES], classes=WORDS[:2]),
        lambda: evaluate(WORDS[IDS], WORDS[GUESSES], classes=WORDS),
    ),
    (
        "a mapping from each id",
        lambda: evaluate(IDS, SCORES, classes=["a", "b", "a"]),
        lambda: evaluate(IDS, SCORES, classes={0: "a", 1: "b", 2: "a"}),
    ),
    (
        "a mapping from each position",
        lambda: evaluate(IDS, ["1", "0", "1"], classes=DIGITS),
        lambda: evaluate(IDS, ["1", "0", "1"], classes=dict(enumerate(DIGITS))),
    ),
    (
        "pass its number",
        lambda: evaluate([*IDS, 9], PADDED, ignore_class="pad"),
        lambda: evaluate([*IDS, 9], PADDED, ignore_class=9),
    ),
]


@pytest.mark.parametrize(("advice", "refused", "followed"), WITH_OPTIONS)
def test_advice_about_options(advice, refused, followed):
    with pytest.raises(hitrate.InputError) as raised:
        refused()
    assert advice in str(raised.value)
    assert (followed().hits, followed().count) == (2, 3)


@pytest.mark.parametrize(
    ("metric", "arguments", "advice", "options"),
    [
        ("CategoricalAccuracy", (IDS, SCORES), "SparseCategoricalAccuracy", {}),
        ("SparseCategoricalAccuracy", (ONE_HOT, SCORES), "CategoricalAccuracy", {}),
        ("SparseCategoricalAccuracy", (IDS, GUESSES), "Accuracy", {}),
        ("SparseCategoricalAccuracy", (BITS, POSITIVE[:, None]), "BinaryAccuracy", {}),
        ("TopKCategoricalAccuracy", (IDS, SCORES), "SparseTopKCategoricalAccuracy", {"k": 1}),
        ("Accuracy", (IDS, SCORES), "SparseCategoricalAccuracy", {}),
        ("Accuracy", (BITS, POSITIVE), "BinaryAccuracy", {}),
        ("BinaryAccuracy", (BITS, TWO), "SparseCategoricalAccuracy", {}),
        ("BinaryAccuracy", (IDS, GUESSES), "Accuracy", {}),
        ("BinaryAccuracy", (BITS, POSITIVE - 0.5), "threshold=0", {"threshold": 0}),
    ],
)
def test_metrics_point_to_the_one_that_fits(metric, arguments, advice, options):
    with pytest.raises(hitrate.InputError, match=f"(use|pass) {advice}"):
        getattr(hitrate, metric)()(*arguments)
    assert getattr(hitrate, advice, hitrate.BinaryAccuracy)(**options)(*arguments) == 2 / 3


LOGITS = "cat,2.5,-1.5,{0}\ndog,-0.5,1.5,{0}\ndog,1.5,0.5,{0}\n"
IN_ORDER, ROTATED = "{},label\n7,a\n4,b\n9,b\n", "{},pred\n4,b\n9,a\n7,a\n"
ON_THE_COMMAND = [
    (
        "--classes 1..2",
        ["label\n1\n2\n2\n", "0.8,0.2\n0.1,0.9\n0.6,0.4\n"],
        "a b",
        "a b --classes 1..2",
    ),
    (
        "--classes=-1,1",
        ["label\n-1\n1\n1\n", "0.8,0.2\n0.1,0.9\n0.6,0.4\n"],
        "a b",
        "a b --classes=-1,1",
    ),
    ("as in a:cat,dog", ["label,cat,dog,heat\n" + LOGITS.format(21.5)], "a a", "a a:cat,dog"),
    ("use a:*", ["label,cat,dog,emu\n" + LOGITS.format(-9.5)], "a a", "a a:*"),
    ("a:column[2-9]", ["0 1.8 0.2\n1 0.1 1.9\n1 1.6 0.4\n", "0\n1\n1\n"], "b a", "b a:column[2-9]"),
    ("as in a:species", ["species\nx\ny\ny\n", "guess\nx\ny\nx\n"], "a b", "a:species b:guess"),
    ("use a:column1", ["z\ny\ny\n", "z\ny\nx\n"], "a b", "a:column1 b:column1"),
    (
        "a:column1 and list every class",
        ["no\n1\n2\n", "no\n1\n1\n"],
        "a b",
        "a:column1 b:column1 --classes no,1,2",
    ),
    ("as a:NAME", ["truly,guess\n0,0\n1,1\n1,0\n"], "a a", "a:truly a:guess"),
    ("--id 'k'", [IN_ORDER.format("k"), ROTATED.format("k")], "a b", "a b --id k"),
    (
        "--id 'file,key'",
        [IN_ORDER.format("file"), ROTATED.format("key")],
        "a b",
        "a b --id file,key",
    ),
    ("--id 'column1'", [IN_ORDER.format(""), ROTATED.format("")], "a b", "a b --id column1"),
    (
        "--by-position",
        [IN_ORDER.format("k"), "k,pred\n4,a\n9,b\n7,a\n"],
        "a b",
        "a b --by-position",
    ),
    (
        "as in a:p_1",
        ["label,p_0,p_1\n0,0.8,0.2\n1,0.1,0.9\n1,0.6,0.4\n"],
        "a a --threshold 0.5",
        "a a:p_1 --threshold 0.5",
    ),
    (
        "leave out --threshold",
        ["label,pred,score\n0,0,0.9\n1,1,0.6\n1,0,0.8\n"],
        "a a --threshold 0.5",
        "a a",
    ),
    ("with --ranked", ["label,top1,top2\n0,0,2\n2,2,1\n1,0,1\n"], "a a", "a a --ranked"),
    (
        "with --ranked.",
        ["label,index_0,index_1,prob_0,prob_1\n0,0,2,.6,.3\n2,2,1,.5,.4\n1,0,1,.7,.2\n"],
        "a a",
        "a a --ranked",
    ),
    (
        "data, list every class in --classes",
        ["label,pred\nx,x\nlabel,pred\npred,pred\n"],
        "a:label a:pred",
        "a:label a:pred --classes x,label,pred",
    ),
    (
        "pass one of them",
        ["label\n0\n1\n1\n", "pred\n0\n1\n0\n", "pred\n0\n0\n0\n"],
        "a [b-c]",
        "a b",
    ),
    ("use column1, column2", ["y,y\n0,0\n1,1\n1,0\n"], "a:y a:y", "a:column1 a:column2"),
    (
        "or list the numbers in --classes",
        ["x,x\n0,0\n1,1\n1,0\n"],
        "a:column1 a:column2",
        "a:column1 a:column2 --classes 0,1",
    ),
    (
        "if it is data, use a:column1 and list every class",
        ["x,x\n1,1\n1,0\n"],
        "a:column1 a:column2",
        "a:column1 a:column2 --classes x,0,1",
    ),
]


@pytest.mark.parametrize(
    ("advice", "files", "refused", "followed"), ON_THE_COMMAND, ids=[c[0] for c in ON_THE_COMMAND]
)
def test_on_the_command(command, advice, files, refused, followed):
    for name, text in zip("abc", files, strict=False):
        Path(name).write_text(text)
    command.refuses(f"score {refused}", advice)
    report = command.json(f"score {followed}")
    assert (report["hits"], report["count"]) == (2, 3)
