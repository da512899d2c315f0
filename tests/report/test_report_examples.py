"""The examples run, and show what they say they show."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_cats_and_dogs(monkeypatch, capsys, tmp_path):
    pytest.importorskip("matplotlib").use("agg")
    monkeypatch.setattr(sys, "argv", ["cats_and_dogs.py", str(tmp_path / "plot.png")])
    report = runpy.run_path(str(EXAMPLES / "cats_and_dogs.py"))["report"]
    assert (round(report.accuracy, 1), round(report.recall[0], 1)) == (0.9, 0.5)
    assert str(report) in capsys.readouterr().out
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_segmentation(capsys):
    report = runpy.run_path(str(EXAMPLES / "segmentation.py"))["evaluator"].result()
    assert (report.count, report.ignored) == (40 * 88 * 128, 40 * 8 * 128)
    assert report.classes[report.iou.argmin()] == "person"
    assert str(report) in capsys.readouterr().out


def test_the_model_card_shows_the_group_that_accuracy_hides(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["model_card.py", str(tmp_path / "card.html")])
    groups = runpy.run_path(str(EXAMPLES / "model_card.py"))["report"].groups
    assert list(groups)[-1] == min(groups, key=lambda band: groups[band].recall[1]) == "under 40"
    assert "Screening model" in (tmp_path / "card.html").read_text("utf-8")


def test_the_gate_stops_a_worse_model_and_passes_an_equal_one(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["regression_gate.py"])
    with pytest.raises(SystemExit, match="'worse'"):
        runpy.run_path(str(EXAMPLES / "regression_gate.py"))
    np.save("ids.npy", np.arange(2000) % 3)
    monkeypatch.setattr(sys, "argv", ["regression_gate.py", *["ids.npy"] * 3])
    runpy.run_path(str(EXAMPLES / "regression_gate.py"))
    assert "# new against base" in Path("comparison.md").read_text("utf-8")
