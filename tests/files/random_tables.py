"""Random evaluations whose answer is known, and the ways in which people hold them."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import hitrate

CLASSES = {
    "words": ["cat", "dog", "emu", "fox", "gnu", "car", "cart", "art"],
    "like a header": ["gold", "label", "target", "test", "id", "score", "true", "index", "y"],
    "spaces": ["sea lion", "sea otter", "Nova 10", "Nova 8", "a b c", "otter"],
    "quotes": ['say "hi"', '12" pizza', "it's", "a,b", "c;d", "plain"],
    "accents": ["café", "naïve", "Ærø", "señor", "über", "€"],
    "codes": ["B-PER", "I-PER", "O", "B-LOC", "C1", "C10", "NA"],
    "from 0": list(range(12)),
    "from 1": list(range(1, 13)),
    "any numbers": [3, 7, 10, 21, 100, 94110],
    "booleans": [False, True],
}
AFFIXES = ["{}", "p_{}", "prob_{}", "{}_prob", ".pred_{}", "P({})", "score {} v2", "logit{}"]
STRAYS = ["loss", "temperature", "fold", "confidence", "age", "seed", "flag", "note", "t_1"]
FILES = [".csv", ";.csv", ".tsv", "|.txt", ".csv.gz", ".parquet", ".arrow", ".jsonl"]
FRAMES = ["pandas", "polars", "arrow"]


class Run(NamedTuple):
    """`labels` and `predictions` are the columns of each, and `others` those of neither."""

    labels: pd.DataFrame
    predictions: pd.DataFrame
    others: pd.DataFrame
    hits: int


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_run(rng, clean):
    """In a clean one the columns have usual names, and each class is among the labels."""
    kind = pick(rng, [each for each in CLASSES if not (clean and each == "like a header")])
    count = int(rng.integers(2, len(CLASSES[kind]) + 1))
    pool = CLASSES[kind] if kind.startswith("from") else rng.permutation(CLASSES[kind]).tolist()
    classes, rows = np.array(pool[:count]), int(rng.integers(count if clean else 3, 40))
    truth = rng.integers(count if clean or rng.random() < 0.7 else count - 1, size=rows)
    if clean:
        truth[rng.permutation(rows)[:count]] = range(count)
    scores = rng.normal(size=(rows, count)) + 1.5 * np.eye(count)[truth]
    scores[0, truth[0]] += 9  # A model that shares no class with the labels is refused.
    if rng.random() < 0.5:
        scores = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    guesses = scores.argmax(axis=1)

    label_names = ["label", "y_true", "target"] + ["species", "gold", "answer"] * (not clean)
    labels = pd.DataFrame({pick(rng, label_names): classes[truth]})
    if rng.random() < 0.3:
        predicted_names = ["pred", "prediction", "y_pred"] + ["guess", "output"] * (not clean)
        predictions = pd.DataFrame({pick(rng, predicted_names): classes[guesses]})
    else:
        # A header of bare numbers could be a row of scores.
        affix = pick(rng, AFFIXES[clean and classes.dtype.kind == "i" :])
        names = list(map(affix.format, classes.tolist()))
        predictions = pd.DataFrame(scores, columns=names).iloc[:, rng.permutation(count)]
    others = pd.DataFrame(index=range(rows))
    for name in rng.permutation(STRAYS)[: 0 if clean else rng.integers(3)].tolist():
        values = [rng.random(rows), rng.normal(9, 9, rows), rng.integers(3, size=rows), "text", 0]
        others[name] = pick(rng, values)
    return Run(labels, predictions, others, int((truth == guesses).sum()))


def random_ids(rng, rows):
    numbers = rng.permutation(rows * 3)[:rows] + 5
    return pick(rng, [numbers, numbers + 2**60, [f"img/{each}.jpg" for each in numbers]])


def side_by_side(rng, *tables):
    """None if two of their columns have one name."""
    table = pd.concat([tables[at] for at in rng.permutation(len(tables))], axis=1)
    return None if table.columns.has_duplicates else table


def held_as(rng, table, form, stem, **options):
    """`table` as an argument: a frame, or a file that is opened with `options`."""
    if form in FRAMES:
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        in_chunks = pa.Table.from_batches(arrow.to_batches(int(rng.integers(3, 50))))
        frames = {"polars": pl.from_arrow(in_chunks, rechunk=False), "arrow": in_chunks}
        return frames.get(form, table)
    path = Path(stem + form.lstrip(";|"))
    if form == ".parquet":
        table.to_parquet(path, row_group_size=int(rng.integers(3, 50)))
    elif form == ".arrow":
        table.to_feather(path, chunksize=int(rng.integers(3, 50)))
    elif form == ".jsonl":
        table.to_json(path, orient="records", lines=True, double_precision=15)
    else:
        table.to_csv(
            path,
            sep={".tsv": "\t", ";.csv": ";", "|.txt": "|"}.get(form, ","),
            decimal=pick(rng, ".,") if form == ";.csv" else ".",
            index=rng.random() < 0.3,
            quoting=pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            lineterminator=pick(rng, ["\n", "\r\n"]),
            encoding=pick(rng, ["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        )
    return hitrate.open(path, **options)
