"""The examples run, and show what they say they show."""

import runpy
import sys
from pathlib import Path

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
