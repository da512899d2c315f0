"""How the time grows with the rows, for distinct text labels and for files joined by id.

python -m benches.text [labels|joins] runs one part.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import hitrate
from benches.timing import Call, best_times, milliseconds, print_header, print_row

_FORMS: dict[str, Callable[[list[str]], Any]] = {
    "objects": partial(np.array, dtype=object),
    "fixed width": np.array,
    "StringDType": partial(np.array, dtype="T"),
}
_POLARS = (
    "import polars as pl; "
    "both = pl.scan_csv('labels.csv').join(pl.scan_csv('predictions.csv'), on='id'); "
    "print(both.select((pl.col('label') == pl.col('prediction')).mean()).collect().item())"
)


def _print_growth(name: str, small: Call, large: Call) -> None:
    times = best_times([small, large], seconds=1)
    print_row([name, *map(milliseconds, times), f"{times[1] / times[0]:.1f}"])


def labels() -> None:
    def call(form: str, rows: int) -> Call:
        words = [f"class {at}" for at in np.random.default_rng(0).permutation(rows)]
        return partial(hitrate.evaluate, _FORMS[form](words), _FORMS[form](words))

    print_header(["Distinct labels", "95k rows, ms", "950k rows, ms", "Growth"])
    for form in _FORMS:
        _print_growth(form, call(form, 95_000), call(form, 950_000))


def _write_files(folder: Path, rows: int, prefix: str) -> None:
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"id": np.arange(rows), "label": rng.integers(10, size=rows)})
    table = table.with_columns(id=prefix + pl.col("id").cast(pl.String))
    folder.mkdir()
    table.write_csv(folder / "labels.csv")
    table[rng.permutation(rows)].rename({"label": "prediction"}).write_csv(
        folder / "predictions.csv"
    )


def joins() -> None:
    commands = {
        "hitrate": ["-m", "hitrate", "score", "labels.csv", "predictions.csv", "--id", "id"],
        "Polars": ["-c", _POLARS],
    }
    print_header(["Two CSV files joined by id", "500k rows, ms", "5M rows, ms", "Growth"])
    for kind, prefix in (("integers", ""), ("text", "image_")):
        with tempfile.TemporaryDirectory() as root:
            folders = [Path(root, str(rows)) for rows in (500_000, 5_000_000)]
            for folder in folders:
                _write_files(folder, int(folder.name), prefix)
            for name, command in commands.items():
                run = partial(subprocess.check_output, [sys.executable, *command])
                _print_growth(f"{name}, {kind}", *(partial(run, cwd=folder) for folder in folders))


if __name__ == "__main__":
    for part in (labels, joins):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
