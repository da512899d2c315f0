"""Best-of-many timing, and Markdown tables."""

import math
import time
from collections.abc import Callable, Iterable, Sequence

Call = Callable[[], object]


def best_times(
    calls: Sequence[Call], seconds: float, pause: float = 0.0, fewest_rounds: int = 3
) -> list[float]:
    """The best time of each call. They take turns, so that all meet the same machine."""
    repeats = []
    for call in calls:
        call()
        once = _time(call, 1)
        # Short calls are timed many at once, to stay well above the clock's resolution.
        repeats.append(1 if pause else max(1, int(2e-3 / once)))
    best = [float("inf")] * len(calls)
    rounds, deadline = 0, time.perf_counter() + seconds
    while rounds < fewest_rounds or time.perf_counter() < deadline:
        for at, call in enumerate(calls):
            if pause:
                time.sleep(pause)
            best[at] = min(best[at], _time(call, repeats[at]))
        rounds += 1
    return best


def _time(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if math.isnan(seconds):
        return "wrong"
    return f"{seconds * 1e3:.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def microseconds(seconds: float) -> str:
    return milliseconds(seconds * 1e3)


def print_row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print()
    print_row(cells)
    print_row(["---", *["--:"] * (len(cells) - 1)])
