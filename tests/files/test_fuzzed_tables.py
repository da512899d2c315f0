"""Damaged text gives a refusal or a result, and never a traceback. No row of data goes missing."""

import os
from pathlib import Path

import numpy as np
import pytest
from random_tables import pick

import hitrate

pytestmark = pytest.mark.usefixtures("small_blocks")

SEEDS = range(int(os.environ.get("HITRATE_TEST_SEEDS", "12")) * 20)
CELLS = ["label", "pred", "p_0", "p_1", "id", "cat", "dog", "true", "0", "1", "2", "0.5", "1e9"]
CELLS += ["-1", "nan", "", " ", '"', '""', '"a"', "#", "# x", "0,5", "é", "\0", "9" * 30, "[1]"]
SAMPLES = {
    "run.csv": "id,label,p_0,p_1\n" + "".join(f"{at},{at % 2},0.{at},0.5\n" for at in range(9)),
    "run.tsv": "token\tlabel\tpred\n" + 'a\tO\tO\n"\tB\tO\nb c\tB\tB\n' * 3,
    "run.txt": "1 0.2 0.8\n0 0.6 0.4\n" * 4,
    "run.jsonl": '{"id": "a", "label": 1, "logits": [0.1, 0.7], "x": {"y": null}}\n' * 6,
}
COLUMNS = [("", ""), (":label", ":p*"), (":column1", ":column2"), (":column1", ":*"), ("", ":1")]


def count(name, columns=("", ""), **options):
    try:
        sources = (hitrate.open(name + each) for each in columns)
        return hitrate.evaluate(*sources, **options).count
    except hitrate.InputError as error:
        assert "{" + "table}" not in str(error)  # noqa: PT017
        return None


def test_random_cells():
    scored = 0
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        separator, width, cells = pick(rng, ",;\t |"), rng.integers(1, 5), rng.choice(CELLS, 4)
        lines = [
            separator.join(rng.choice(CELLS if at < 2 else cells, width + (rng.random() < 0.1)))
            for at in range(rng.integers(1, 9))
        ]
        Path("run.csv").write_text(pick(rng, ["\n", "\r\n", "\r"]).join(lines), "utf-8")
        options = pick(rng, [{}, {}, {"threshold": 0.5}, {"ranked": True}, {"axis": None}])
        rows = count("run.csv", pick(rng, COLUMNS), **options)
        assert rows is None or rows <= len(lines) * (width + 1), seed
        scored += rows is not None
    assert scored


@pytest.mark.parametrize("name", SAMPLES)
def test_random_damage(name):
    for seed in SEEDS[::2]:
        rng, text = np.random.default_rng(seed), SAMPLES[name]
        for at in rng.integers(len(text), size=rng.integers(1, 4)):
            text = text[:at] + pick(rng, [*CELLS, *",;\t\n\r{}:"]) + text[at + rng.integers(3) :]
        Path(name).write_text(text, "utf-8")
        rows = count(name, COLUMNS[3] if name == "run.txt" else COLUMNS[0])
        assert rows is None or rows <= len(text.splitlines()), seed


@pytest.mark.parametrize("separator", ",;\t ")
def test_no_row_is_taken_for_a_title_or_a_header(separator):
    scored = 0
    for seed in SEEDS[::2]:
        rng = np.random.default_rng(seed)
        above = pick(rng, [[], [["label", "pred"]], [["Run 7"], [], ["label", "pred"]]])
        words = ["gold", "test", "cat", "dog", "#", "NA", "n", "1", "2", "true"]
        rows = rng.choice(rng.choice(words, 3), (rng.integers(2, 12), 2)).tolist()
        Path("run.txt").write_text("".join(separator.join(row) + "\n" for row in above + rows))
        counted = count("run.txt", ("", "") if above else (":column1", ":column2"))
        assert counted in (None, len(rows)), (seed, above + rows)
        scored += counted is not None
        listed = sorted({cell for row in rows for cell in row})
        counted = count("run.txt", (":column1", ":column2"), classes=listed)
        assert counted in (None, len(rows)), (seed, above + rows)
    assert scored
