"""A progress bar on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(
    progress: bool | None, total: int | None, unit: str = "rows"
) -> Iterator[Callable[[int], None]]:
    """A function to call with the number of rows just done, out of `total` if that is known.

    None shows the bar on a terminal, once the work has proved long, and clears it at the end.
    """
    wanted = progress or (progress is None and sys.stderr is not None and sys.stderr.isatty())
    due, done, bar = time.monotonic() + (0 if progress else _QUIET_SECONDS), 0, None

    def advance(rows: int) -> None:
        nonlocal done, bar
        done += rows
        if bar is not None:
            bar.update(rows)
        elif wanted and time.monotonic() >= due:
            from tqdm import tqdm  # It takes longer to import than most files take to score.

            options: dict[str, Any] = {
                "unit": f" {unit}",
                "unit_scale": (total or 1000) >= 1000,
                "leave": bool(progress),
            }
            bar = bars.enter_context(tqdm(total=total, initial=done, **options))

    with ExitStack() as bars:
        yield advance
