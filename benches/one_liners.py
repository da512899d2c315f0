"""hitrate against the line that a user would write, from tiny calls to large confusion matrices.

python -m benches.one_liners [numpy|bincount|small] runs one part.
"""

import sys
from collections.abc import Iterator
from functools import partial

import hitrate
from benches import peers
from benches.cases import Case, ids
from benches.ours import checked_call
from benches.timing import Call, best_times, microseconds, milliseconds, print_header, print_row

_ROWS = (10_000, 100_000, 1_000_000)


def _metrics(rows: int) -> Iterator[Case]:
    yield from (ids(rows, 100, dtype, misses="some") for dtype in ("uint8", "int32", "int64"))
    yield ids(rows, 2, "bool", misses="some")
    for labels in ("int64", "bool"):
        yield Case(rows, 2, predictions="binary", labels=labels, misses="some")
    yield from (Case(rows, classes, misses="some") for classes in (2, 10, 100))
    yield Case(rows, 10, labels="float32", one_hot=True, misses="some")
    yield Case(rows, 10, k=5, misses="some")


def _beside(peer: peers.Peer, case: Case, seconds: float) -> tuple[float, float]:
    call, (y_true, y_pred, _) = checked_call(case)
    theirs = [partial(form, y_true, y_pred) for form in peer.forms]
    ours, *others = best_times([call, *theirs], seconds)
    return ours, min(others)


def numpy() -> None:
    print_header(["NumPy's time over hitrate's", *(f"{rows:,} rows" for rows in _ROWS)])
    for cases in zip(*map(_metrics, _ROWS), strict=True):
        times = (_beside(peers.numpy(case), case, 0.2) for case in cases)
        name = str(cases[0]).removeprefix("10k ").replace(", some misses", "")
        print_row([name, *(f"{theirs / ours:.2f}" for ours, theirs in times)])


def bincount() -> None:
    print_header(["Confusion on random ids", "hitrate, ms", "np.bincount, ms", "Lead"])
    for classes in (2, 19, 100, 1000, 2048, 4096):
        case = ids(10_000_000, classes, interface="report", misses="random")
        ours, theirs = _beside(peers.bincount(case, figures=False), case, 1)
        print_row([str(classes), milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.1f}"])


def _small_calls() -> Iterator[tuple[str, Call]]:
    import torch

    for case in (
        Case(32, 10),
        Case(32, 10, interface="function"),
        Case(32, 10, interface="evaluator"),
        Case(1, 128_256),
        Case(100_000, 10),
    ):
        yield str(case), checked_call(case)[0]
    for case in (ids(100, 10, misses="some"), Case(100, 10, misses="some")):
        yield f"evaluate, {case}", partial(hitrate.evaluate, *case.inputs()[0])
    case = Case(32, 10)
    y_true, y_pred, _ = case.inputs()[0]
    yield f"NumPy's line, {case}", partial(peers.numpy(case).forms[0], y_true, y_pred)
    tensors = torch.from_numpy(y_true), torch.from_numpy(y_pred)
    yield f"{case}, tensors", partial(hitrate.SparseCategoricalAccuracy().update_state, *tensors)
    yield f"PyTorch's line, {case}", partial(peers.pytorch(case).forms[0], *tensors)


def small() -> None:
    print_header(["Call", "Back to back, µs", "After a 5 ms pause, µs"])
    names, calls = zip(*_small_calls(), strict=True)
    for name, *times in zip(names, best_times(calls, 2), best_times(calls, 2, 0.005), strict=True):
        print_row([name, *map(microseconds, times)])


if __name__ == "__main__":
    for part in (numpy, bincount, small):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
