import json
from typing import NamedTuple

import numpy as np
import pytest

from hitrate.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs `hitrate` in this process, on a list of arguments, or a line with spaces between."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line):
        try:
            status = main(line.split() if isinstance(line, str) else line)
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *self._capsys.readouterr())

    def json(self, line):
        status, out, err = self(f"{line} --json")
        assert (status, err) == (0, ""), err
        return json.loads(out)

    def refuses(self, line, *mentions):
        status, out, err = self(line)
        assert (status, out, err.count("\n")) == (2, "", 1), out + err
        for mention in mentions:
            assert mention in err


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    return Command(capsys)


@pytest.fixture
def small_blocks(monkeypatch):
    """Make small inputs span many blocks, whose borders fall in different places."""
    monkeypatch.setattr("hitrate._inputs.lazy.BLOCK_ROWS", 7)
    monkeypatch.setattr("hitrate.sources.formats.lines.CHUNK_BYTES", 300)


@pytest.fixture
def run():
    """The labels and scores of 60 rows and 4 classes."""
    random = np.random.default_rng(4)
    labels = random.integers(4, size=60)
    scores = random.normal(size=(60, 4)) + np.eye(4)[labels]
    return labels, scores.astype(np.float32)
