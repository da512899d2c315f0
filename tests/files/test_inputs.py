"""Inputs that once gave a wrong number, from `inputs.json`.

A case has `files` and a `command`, or lines of `python` that end in a report. `right` is [hits,
rows], and `error` has words that a refusal must contain. A case with both may go either way.
"""

import gzip
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hitrate

CASES = json.loads(Path(__file__).with_name("inputs.json").read_text("utf-8"))


def outcome(case, command):
    """[hits, rows], or the message of the refusal."""
    if "command" in case:
        status, out, err = command([*shlex.split(case["command"]), "--json"])
        return err if status else [json.loads(out)[key] for key in ("hits", "count")]
    names = {"hitrate": hitrate, "np": np, "pd": pd, "pl": pl, "pa": pa, "pq": pq}
    exec("\n".join(case["python"][:-1]), names)
    try:
        report = eval(case["python"][-1], names)
    except hitrate.InputError as error:
        return str(error)
    return [report.hits, report.count]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_input(case, command):
    for name, text in case.get("files", {}).items():
        data = text.encode(case.get("encoding", "utf-8"))
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    got = outcome(case, command)
    if isinstance(got, str) and "error" in case:
        assert [word for word in case["error"] if word not in got] == [], got
    else:
        assert got == case.get("right")
