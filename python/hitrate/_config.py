"""Threads and instruction sets."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hitrate import _core, _threadpoolctl
from hitrate._options import check_positive

_threadpoolctl.register()


def set_num_threads(n: int) -> None:
    """Use at most `n` threads for a call, the caller's included. Results do not depend on it."""
    _core.set_num_threads(check_positive(n, "the number of threads"))


def get_num_threads() -> int:
    """The most threads that a call uses: by default `HITRATE_NUM_THREADS`, or every usable core."""
    return _core.get_num_threads()


def show_config() -> None:
    """Print the versions, the instruction set and the number of threads in use."""
    print(f"hitrate  {_core.__version__}")
    print(f"numpy    {np.__version__}")
    print(f"simd     {_core.simd()}")
    print(f"threads  {get_num_threads()}")


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls on this thread, for schedulers that share out the cores."""
    previous = _core.limit_this_thread(1)
    try:
        yield
    finally:
        _core.limit_this_thread(previous)
