"""A progress bar on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_WIDTH = 30


@contextmanager
def progress_bar(progress: bool | None) -> Iterator[Callable[[float], None]]:
    """A function to call with the share of the work that is done.

    None shows the bar on a terminal, once the work has proved long, and clears it at the end.
    """
    wanted = progress or (progress is None and sys.stderr is not None and sys.stderr.isatty())
    start = time.monotonic()
    due = start if progress else start + _QUIET_SECONDS
    line = ""

    def advance(share: float) -> None:
        nonlocal due, line
        now = time.monotonic()
        if wanted and (now >= due or (line and share == 1)):
            due = now + _REDRAW_SECONDS
            left = f"{(now - start) * (1 - share) / share:.0f} s left" if 0 < share < 1 else ""
            line = f"{share:4.0%} [{'#' * int(share * _WIDTH):{_WIDTH}}] {left:14}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield advance
    finally:
        if line:
            print(
                "\n" if progress else f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True
            )
