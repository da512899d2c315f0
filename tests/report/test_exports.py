"""Results for other tools: flat dicts, data frames and files."""

import json
import math
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from hitrate import Evaluator, InputError, compare, evaluate, rank

NAMES = [
    *("<b>x</b>", "a|b", "`c`", "*d*", "_e_", "[f](g)", "![h](i)", "&lt;", "$j$", "~~k~~", "l\\"),
    *("http://example.com", "www.example.com", "m@example.com", "# n", "1. o", "- p", ":smile:"),
]
_random = np.random.default_rng(0)
LABELS = _random.integers(3, size=200)
A, B = _random.normal(size=(2, 200, 3)) + 2 * np.eye(3)[LABELS]


def report():
    by = np.where(np.arange(200) % 4, "big", "small")
    return evaluate(LABELS, A, k=(1, 2), classes=[*"xyz"], scores="logits", confusion=True, by=by)


RESULTS = [
    report,
    Evaluator(scores="logits").result,
    lambda: evaluate([1], [[0, -np.inf]], scores="logits", classes=[7, 1]),
    lambda: evaluate([1], [[0, np.nan]], scores="logits", by=[0]),
    lambda: compare(LABELS, A, B, scores="logits"),
    lambda: compare(None, A, B, scores="logits"),
    lambda: compare([[1]], [[[0, -np.inf]]], [[[0, 2.0]]], scores="logits"),
    lambda: rank(LABELS, {"a": A, "b": B}, scores="logits"),
    lambda: rank([[1]], {"a": [[[0, -np.inf]]]}, scores="logits"),
]


@pytest.mark.parametrize("make", RESULTS)
def test_every_result_saves_in_every_form(make, tmp_path):
    result = make()
    flat = result.to_dict(flat=True)
    assert all(type(key) is str and math.isfinite(value) for key, value in flat.items())
    assert {type(value) for value in flat.values()} <= {int, float}
    for suffix in ("json", "md", "HTML"):
        result.save(tmp_path / f"result.{suffix}")
    assert json.loads((tmp_path / "result.json").read_bytes()) == result.to_dict()
    assert (tmp_path / "result.md").read_text("utf-8").startswith("# ")
    assert ("<img" in (tmp_path / "result.HTML").read_text("utf-8")) == (result.count > 0)
    assert len(list(tmp_path.iterdir())) == 3


def test_flat_keys():
    result = report()
    flat = result.to_dict(flat=True)
    assert (flat["accuracy"], flat["top_k/2"]) == (result.accuracy, result.top_k[2])
    assert (flat["interval/low"], flat["interval/high"]) == result.interval()
    assert flat["groups/small/loss"] == result.groups["small"].loss


def test_frames():
    result = report()
    classes, groups = result.to_frame(), result.to_frame("groups")
    assert (list(classes.index), list(classes["recall"])) == ([*"xyz"], list(result.recall))
    assert list(groups.index) == list(result.groups)
    assert groups.loc["small", ["count", "low"]].tolist() == [
        50,
        result.groups["small"].interval()[0],
    ]
    ranking = rank(LABELS, {"a": A, "b": B + np.eye(3)[LABELS]}).to_frame()
    assert ranking["tied_with_best"].to_dict() == {"b": True, "a": False}
    assert list(compare(LABELS, A, B, names=("old", "new")).to_frame().index) == ["old", "new"]
    with pytest.raises(InputError, match="no groups"):
        evaluate([0], [0]).to_frame("groups")


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_markdown(name, tmp_path):
    results = evaluate([name], [name], by=[name]), compare([0], [0], [1], names=(name, "B."))
    for result, times in zip(results, (4, 2), strict=True):
        result.save(tmp_path / "result.md", title=name)
        html = MarkdownIt("gfm-like").render((tmp_path / "result.md").read_text("utf-8"))
        page = ElementTree.fromstring(f"<div>{html}</div>")
        plain = {"div", "h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td"}
        assert {element.tag for element in page.iter()} <= plain
        assert sum(name in text for text in page.itertext()) == times


def test_a_page_without_matplotlib_says_what_it_lacks(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    report().save(tmp_path / "page.html")
    assert "hitrate[plot]" in (tmp_path / "page.html").read_text("utf-8")


def test_a_failed_save_leaves_the_earlier_file(monkeypatch, tmp_path):
    (path := tmp_path / "result.json").write_text("earlier")
    monkeypatch.setattr("hitrate._views.json_text._dumps", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        report().save(path)
    with pytest.raises(InputError, match=r"\.html, \.md or \.json"):
        report().save(tmp_path / "result.pdf")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")
