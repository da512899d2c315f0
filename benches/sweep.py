"""hitrate against the read floor over many shapes, to find the worst ratio.

python -m benches.sweep [PATTERN] runs the cases whose names match.
"""

import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import hitrate
from benches.cases import Case
from benches.ours import time_with_floor
from benches.timing import milliseconds, print_header, print_row

_BYTES = 200_000_000
_DTYPES = ("float64", "float16", "bfloat16", "int64", "int32", "int16", "uint8")


def _sized(classes: int, **options: Any) -> Case:
    """A case of about `_BYTES`, several times any cache."""
    case = Case(1, classes, **options)
    label_bytes = classes * np.dtype(case.one_hot).itemsize if case.one_hot else 8
    rows = _BYTES // (classes * np.dtype(case.dtype).itemsize + label_bytes)
    multiple = {"NCHW": 128 * 128, "shifted": 32}.get(case.layout, 1)
    return Case(-(-rows // multiple) * multiple, classes, **options)


def large_cases() -> Iterator[Case]:
    for classes in (2, 3, 5, 10, 17, 46, 64, 65, 100, 150, 257, 500, 1000, 4099, 50_257, 256_000):
        yield _sized(classes)
    for classes in (10, 65, 100, 257, 1000, 50_257):
        yield _sized(classes, k=5)
    for dtype in _DTYPES:
        yield from (_sized(classes, dtype=dtype) for classes in (2, 10, 100, 500, 32_000))
    for one_hot in ("float32", "int64", "bool"):
        yield from (_sized(classes, one_hot=one_hot) for classes in (2, 10, 46, 1000))
    for classes in (2, 19, 150, 1000):
        yield _sized(classes, layout="Fortran")
        yield _sized(classes, layout="NCHW")
        yield _sized(classes, layout="shifted")
    yield _sized(50_257, layout="Fortran")
    yield _sized(50_257, layout="shifted", dtype="bfloat16")
    yield _sized(19, layout="NCHW", dtype="float16")
    yield _sized(19, layout="NCHW", one_hot="float32")
    yield _sized(19, layout="NCHW", k=5)
    yield _sized(1000, layout="Fortran", k=5)
    for classes in (2, 10, 1000):
        yield _sized(classes, weights=True)
        yield _sized(classes, ignored=True)
        yield _sized(classes, interface="function")
    for classes in (2, 10, 100, 1000):
        yield _sized(classes, interface="report")
    yield _sized(10, interface="report", weights=True)
    yield _sized(1000, interface="report", k=5)
    yield _sized(19, interface="report", layout="NCHW")
    yield _sized(150, interface="report", layout="NCHW")
    yield Case(100_000_000, 2)


def small_cases() -> Iterator[Case]:
    yield from (Case(rows, 10) for rows in (1, 32, 1000, 10_000, 30_000, 100_000))
    yield from (Case(rows, 128_256) for rows in (1, 4, 16))
    yield Case(32, 10, interface="function")
    yield Case(32, 10, interface="report")


def main(pattern: str = "") -> None:
    print_header(["Case", "Floor, ms", "hitrate, ms", "x floor", "x floor, 1 thread"])
    threads = hitrate.get_num_threads()
    for case in (case for case in large_cases() if re.search(pattern, str(case))):
        ours, floor = time_with_floor(case, seconds=0.4)
        hitrate.set_num_threads(1)
        ours_alone, floor_alone = time_with_floor(case, seconds=0.4)
        hitrate.set_num_threads(threads)
        ratios = f"{ours / floor:.2f}", f"{ours_alone / floor_alone:.2f}"
        print_row([str(case), milliseconds(floor), milliseconds(ours), *ratios])

    print_header(["Case", "Back to back, ms", "After a pause, ms"])
    for case in (case for case in small_cases() if re.search(pattern, str(case))):
        times = (time_with_floor(case, 0.2, pause)[0] for pause in (0, 0.005))
        print_row([str(case), *map(milliseconds, times)])


if __name__ == "__main__":
    main(*sys.argv[1:])
