"""The sweep's cases, in groups that each have one target."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from benches.cases import FRAMES, Case, ids

_BYTES = 160_000_000
"""Several times any cache."""
_FLOATS = ("float32", "float64", "float16", "bfloat16")
_INTEGERS = ("uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
_MISSES = ("none", "some")


class Group(NamedTuple):
    name: str
    target: float | None
    """The most that any case should take, as a multiple of the floor."""
    cases: list[Case]


def _many_classes() -> Iterator[Case]:
    for dtype, classes, k in product(_FLOATS, (65, 100, 257, 1000, 4099, 50_257, 262_144), (1, 5)):
        yield from (Case(1, classes, dtype, k=k, misses=misses) for misses in _MISSES)


def _few_classes() -> Iterator[Case]:
    for dtype in _FLOATS:
        counts = (2, 3, 5, 10, 17, 46, 64) if dtype in ("float32", "bfloat16") else (2, 10, 64)
        for classes, weights in product(counts, (False, True)):
            yield Case(1, classes, dtype, weights=weights, misses="some")
    yield from (Case(1, classes, ignored=True, misses="some") for classes in (2, 10))


def _binary() -> Iterator[Case]:
    for labels in ("int64", "float32", "uint8", "bool"):
        yield Case(1, 2, predictions="binary", labels=labels, misses="some")
    yield from (Case(1, 2, dtype, "binary", misses="some") for dtype in _FLOATS[1:])


def _ids() -> Iterator[Case]:
    yield from (ids(1, 100, dtype, misses="some") for dtype in _INTEGERS)
    yield ids(1, 2, "bool", misses="some")
    yield from (ids(1, 100, dtype, labels="int64", misses="some") for dtype in ("int32", "uint8"))
    yield from (ids(1, 100, dtype, ignored=True, misses="some") for dtype in ("int64", "uint8"))


def _comparisons() -> Iterator[Case]:
    for classes in (2, 10, 1000):
        yield Case(1, classes, interface="compare", misses="some")
    yield from (ids(1, 100, dtype, interface="compare", misses="some") for dtype in _INTEGERS[::6])
    yield Case(1, 2, predictions="binary", interface="compare", misses="some")


def _reports() -> Iterator[Case]:
    for classes in (2, 3, 5, 10, 46, 100, 1000):
        yield Case(1, classes, interface="report", misses="some")
    yield from (ids(1, classes, interface="report", misses="some") for classes in (2, 19, 1000))
    yield ids(1, 19, "uint8", interface="report", misses="some")
    yield Case(1, 2, predictions="binary", interface="report", misses="some")
    yield Case(1, 10, interface="evaluator", misses="some")
    yield Case(1, 100, "bfloat16", interface="report", misses="some")
    for classes in (19, 150):
        yield Case(1, classes, layout="NCHW", interface="report", misses="some")


def _narrow_top_k() -> Iterator[Case]:
    for dtype, classes in product(("float32", "bfloat16"), (6, 10, 17, 46, 64)):
        yield Case(1, classes, dtype, k=5, misses="some")
    for layout, classes in product(("NCHW", "Fortran"), (19, 150, 1000)):
        yield Case(1, classes, layout=layout, k=5, misses="some")


def _masks() -> Iterator[Case]:
    for classes, ignored in product((2, 19, 150), (False, True)):
        options = {"interface": "report", "misses": "some", "ignored": ignored}
        yield ids(1, classes, "uint8", layout="masks", **options)


def _frames() -> Iterator[Case]:
    for layout, interface in product(FRAMES, ("metric", "report")):
        yield Case(1, 20, layout=layout, interface=interface, misses="some")


def _others() -> Iterator[Case]:
    for dtype, classes in product(("int64", "int16", "uint8"), (2, 10, 100, 32_000)):
        yield Case(1, classes, dtype)
    for labels, classes in product(("float32", "bool"), (2, 10, 46, 1000)):
        yield Case(1, classes, labels=labels, one_hot=True)
    for layout, classes in product(("Fortran", "NCHW", "shifted"), (2, 19, 150, 1000)):
        yield Case(1, classes, layout=layout)
    yield Case(1, 50_257, layout="Fortran")
    yield Case(1, 50_257, "bfloat16", layout="shifted")
    yield from (Case(1, classes, interface="function") for classes in (2, 10, 1000))
    yield Case(1, 2, predictions="binary", interface="function", misses="some")
    yield ids(1, 100, "float32", misses="some")
    yield Case(1, 10, interface="report", weights=True, misses="some")
    yield from (Case(1, classes, interface="report", k=5, misses="some") for classes in (10, 1000))
    yield Case(1, 50_257, interface="report", misses="some")


GROUPS = [
    Group(name, target, [case.sized(_BYTES) for case in cases])
    for name, target, cases in (
        ("Over 64 classes", 1.25, _many_classes()),
        ("2 to 64 classes", 1.5, _few_classes()),
        ("One binary score", 1.5, _binary()),
        ("Ids against ids", 1.5, _ids()),
        ("Two models", 1.5, _comparisons()),
        ("Reports with confusion", 2, _reports()),
        ("Top-5 on narrow rows or planes", 2, _narrow_top_k()),
        ("Reports on masks", 2, _masks()),
        ("Frames of scores", 2, _frames()),
        ("Other layouts and calls", None, _others()),
    )
]
