"""A result as text, HTML, JSON and a plot."""

import io
import json
import math
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from hitrate import Comparison, Evaluator, evaluate

AWKWARD_NAMES = ["<script>alert(1)</script>", "a & b", r"$\bad{$", "$x^2$", "\x1b[2J", "a\nb", ""]


def pets(**options):
    labels = ["cat"] * 5 + ["dog"] * 3 + ["fox"] * 2
    return evaluate(labels, [*labels[:4], "dog", "dog", "dog", "dog", "cat", "fox"], **options)


def many(size, **options):
    """A report in which the last class is the worst."""
    labels = np.arange(size).repeat(4)
    return evaluate(labels, np.where(labels == size - 1, 0, labels), **options)


def html_texts(result):
    page = ElementTree.fromstring(result._repr_html_())
    page.remove(page.find("style"))
    return [text for text in page.itertext() if text.strip()]


@pytest.fixture
def pyplot():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    yield pyplot
    pyplot.close("all")


def test_a_report_as_text():
    assert str(pets(confusion=True)).splitlines() == [
        "accuracy           80.00%  95% interval 49.02% to 94.33%",
        "balanced accuracy  76.67%",
        "macro F1           77.46%",
        "8 hits in 10 rows.",
        "",
        "Classes, worst first",
        "class   recall  precision      F1  rows",
        "fox     50.00%    100.00%  66.67%     2",
        "cat     80.00%     80.00%  80.00%     5",
        "dog    100.00%     75.00%  85.71%     3",
        "",
        "Most confused",
        "label  predicted as  rows  of label",
        "cat    dog              1    20.00%",
        "fox    cat              1    50.00%",
        "",
        "Confusion matrix: labels down, predictions across",
        "     cat  dog  fox",
        "cat    4    1    .",
        "dog    .    3    .",
        "fox    1    .    1",
    ]
    assert repr(pets()) == "<Report accuracy=0.8 count=10 classes=3>"


def test_a_comparison_as_text():
    assert str(Comparison(59, 16, 6, 80, ignored=1)).splitlines() == [
        "B minus A       -6.21  points, 95% interval -11.86 to -0.46",
        "accuracy of A  46.58%  75 hits in 161 rows",
        "accuracy of B  40.37%  65 hits in 161 rows",
        "p-value        0.0525  exact two-sided McNemar test",
        "The difference is not significant at the 5% level.",
        "1 row was ignored.",
        "",
        "         B right  B wrong",
        "A right       59       16",
        "A wrong        6       80",
    ]
    assert "A is more accurate" in str(Comparison(only_a=30, only_b=2))


@pytest.mark.parametrize("result", [lambda: pets(confusion=True), lambda: Comparison(5, 1, 9, 2)])
def test_html_says_what_the_text_says(result):
    assert " ".join(html_texts(result())).split() == str(result()).split()


def test_the_table_explains_what_is_missing():
    scores = [[[1, 0, 0], [math.nan, 0, 0], [0, 1, 0]]]
    text = " ".join(str(evaluate([[0, 1, 9]], scores, 2, ignore_class=9)).split())
    for words in ("not independent", "1 row was ignored", "1 row has a NaN", "are weighted"):
        assert words in text
    assert "leave out 1 ignored or absent class" in text


def test_a_nearly_perfect_score_is_not_rounded_to_100():
    predictions = np.zeros(1_000_000, np.uint8)
    predictions[0] = 1
    text = str(evaluate(np.zeros_like(predictions), predictions))
    assert text.split()[:2] == ["accuracy", "99.99990%"]
    assert ">99.99%" in text


@pytest.mark.parametrize("size", [2, 46, 1000, 128_000])
def test_views_stay_small_and_lead_with_the_worst_class(size):
    report = many(size, confusion=size <= 1000)
    lines = str(report).splitlines()
    assert len(lines) < 45
    assert max(map(len, lines)) <= 80
    assert lines[7].split()[:2] == [str(size - 1), "0.00%"]
    assert len(report._repr_html_()) < 600_000


def test_names_cannot_steer_a_terminal_or_a_page():
    report = evaluate(AWKWARD_NAMES, AWKWARD_NAMES[::-1], confusion=True)
    shown = {*AWKWARD_NAMES[:4], r"'\x1b[2J'", r"'a\nb'", "''"}
    assert all(line.isprintable() for line in str(report).split("\n"))
    assert all(name in str(report) for name in shown)
    assert shown <= set(html_texts(report))


def test_wide_and_long_names_keep_the_columns_aligned():
    names = ["猫", "ab", "e\N{COMBINING ACUTE ACCENT}e", "start" + "-" * 200 + "end"]
    plain, accented, long, wide = str(evaluate(names, names)).splitlines()[-4:]
    assert len(plain) == len(long) == len(accented) == len(wide) + 1 <= 80
    assert long.startswith("start")
    assert "end " in long


def test_a_report_as_a_dict():
    report = evaluate([0, 0, 1], [[9, 0, 0], [0, 9, 0], [0, 9, 1]], k=(1, 2), confusion=True)
    assert report.to_dict() == {
        **{"accuracy": 2 / 3, "top_k": {"1": 2 / 3, "2": 1}, "interval": list(report.interval())},
        **{"count": 3, "hits": 2, "ignored": 0, "nan_rows": 0},
        **{"classes": [0, 1, 2], "support": [2, 1, 0], "weighted": False, "independent": True},
        **{"recall": [0.5, 1, None], "precision": [1, 0.5, None]},
        **{"f1": [2 / 3, 2 / 3, None], "iou": [0.5, 0.5, None]},
        **{"balanced_accuracy": 0.75, "macro_f1": 2 / 3, "mean_iou": 0.5},
        **{"specificity": [1, 0.5, 1], "exact_match": 2 / 3},
        "top_k_interval": {"2": list(report.interval(k=2))},
        **{"macro_precision": 0.75, "macro_recall": 0.75, "weighted_f1": 2 / 3},
        **{"weighted_precision": 5 / 6, "weighted_recall": 2 / 3},
        **{"mcc": pytest.approx(0.5), "kappa": pytest.approx(0.4)},
        **dict.fromkeys(("samples", "clusters", "groups", "worst_group", "calibration", "ece")),
        **dict.fromkeys(("loss", "loss_interval", "perplexity", "brier", "infinite_loss_rows")),
        "confusion": [[1, 1, 0], [0, 1, 0], [0, 0, 0]],
        "most_confused": [{"label": 0, "prediction": 1, "amount": 1}],
    }


def test_a_comparison_as_a_dict():
    assert Comparison(1, 0, 2, 1, ignored=3, independent=False).to_dict() == {
        **{"accuracy_a": 0.25, "accuracy_b": 0.75, "difference": 0.5},
        **{"p_value": None, "interval": [None, None], "independent": False},
        **{"count": 4, "both": 1, "only_a": 0, "only_b": 2, "neither": 1, "ignored": 3},
        **{"names": ["A", "B"], "k": 1, "weighted": False},
        **dict.fromkeys(("agreement", "kl", "loss_a", "loss_b", "loss_difference")),
        **dict.fromkeys(("loss_interval", "samples", "clusters", "verdict")),
    }


@pytest.mark.parametrize(
    "result",
    [
        Comparison,
        Evaluator(k=(1, 5), confusion=True).result,
        lambda: pets(sample_weight=0.5, confusion=True),
        lambda: evaluate([[7]], [[9]], axis=None, classes=np.array([9, 7]), confusion=True),
    ],
)
def test_a_dict_survives_strict_json(result):
    figures = result().to_dict()
    assert repr(json.loads(json.dumps(figures, allow_nan=False))) == repr(figures)


def test_the_plot_shows_recall_and_the_confusion_matrix(pyplot):
    bars, matrix = pets(confusion=True).plot().axes
    assert [label.get_text() for label in bars.get_yticklabels()] == ["fox", "cat", "dog"]
    assert [bar.get_width() for bar in bars.patches] == [0.5, 0.8, 1]
    assert matrix.images[0].get_array().tolist() == [[0.8, 0.2, 0], [0, 1, 0], [0.5, 0, 0.5]]
    assert len(pets().plot().axes) == 1


@pytest.mark.parametrize("size", [1, 46, 16_384])
def test_no_names_overlap_in_a_plot(pyplot, size):
    figure = many(size, confusion=True).plot()
    figure.draw_without_rendering()
    for axes in figure.axes:
        for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
            boxes = [label.get_window_extent() for label in labels]
            assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_large_vocabulary_leads_with_its_commonest_mistakes(pyplot):
    labels = np.concatenate([np.arange(100, 400), np.repeat([7, 8], [90, 50])])
    predicted = np.concatenate([np.full(300, 9), [7] * 20 + [8] * 70 + [8] * 40 + [7] * 10])
    report = evaluate(labels, predicted, confusion=True)
    _, mistakes, classes = (block.splitlines() for block in str(report).split("\n\n"))
    assert mistakes[2].split()[:3] == ["7", "8", "70"]
    assert [line.split()[0] for line in classes[2:4]] == ["7", "8"]
    bars, curve, _ = report.plot().axes
    assert [bar.get_width() for bar in bars.patches[:3]] == [70, 10, 1]
    assert all("303 classes" in text for text in (classes[0], bars.get_title(), curve.get_title()))


def test_iou_is_shown_for_masks_alone():
    masks, scores = np.zeros((2, 3, 3), int), np.ones((2, 3, 3, 2))
    assert "IoU" in str(evaluate(masks, scores))
    assert "IoU" in str(evaluate(masks[0], masks[0], axis=None))
    assert "IoU" not in str(evaluate(masks[0], scores[0])) + str(pets())


def test_the_plot_has_error_bars_groups_and_the_reliability(pyplot):
    chances = [[0.9, 0.1]] * 6 + [[0.4, 0.6]] * 4
    labels, by = [0] * 5 + [1] * 4 + [0], [*"ab"] * 5
    report = evaluate(labels, chances, scores="probabilities", bins=5, by=by)
    groups, bars, reliability = report.plot().axes
    worst = report.groups[report.worst_group].interval()
    assert groups.collections[0].get_segments()[0][:, 0] == pytest.approx(worst)
    low, high = report.interval(of="recall")
    assert bars.collections[0].get_segments()[0][:, 0] == pytest.approx([low[1], high[1]])
    assert reliability.lines[1].get_xydata() == pytest.approx(np.array([[0.6, 0.75], [0.9, 5 / 6]]))


def test_names_in_a_plot_are_not_typeset(pyplot):
    figure = evaluate(AWKWARD_NAMES, AWKWARD_NAMES, confusion=True).plot()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := io.BytesIO(), format="svg")
    texts = list(ElementTree.fromstring(svg.getvalue()).itertext())
    assert texts.count("$x^2$") == texts.count(r"$\bad{$") == 3


def test_a_diverged_model_has_a_plot_and_a_table(pyplot):
    report = evaluate([0, 1], np.full((2, 3), math.nan), confusion=True)
    assert not report.plot().axes[1].images[0].get_array().any()
    assert "2 rows have a NaN score" in str(report)


def test_an_empty_report_has_no_plot(pyplot):
    with pytest.raises(ValueError, match="no rows"):
        Evaluator().result().plot()


def test_a_plot_without_matplotlib_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "hitrate._views.plots", raising=False)
    with pytest.raises(ImportError, match=r"pip install .hitrate\[plot\]"):
        pets().plot()


def test_views_load_only_when_used():
    code = "import sys, hitrate; hitrate.evaluate([0], [0]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "html", "statistics", "prettytable", "tqdm"} & set(loaded)
