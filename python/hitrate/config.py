"""Threads and instruction sets. Neither changes a count."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from hitrate import _core
from hitrate._inputs.checks import check_positive
from hitrate._scoring import threads
from hitrate._scoring.refusals import explain

T = TypeVar("T")

threads.register_with_threadpoolctl()


def set_num_threads(n: int) -> None:
    """Limit the threads of every later call, in the whole process.

    Args:
        n: The most threads that one call uses, counting the thread that makes the call.
    """
    _setting(_core.set_num_threads, check_positive(n, "the number of threads"))


def get_num_threads() -> int:
    """The most threads that a call uses: by default `HITRATE_NUM_THREADS`, or every usable core."""
    return _setting(_core.get_num_threads)


def show_config() -> None:
    """Print the versions, the instruction set and the number of threads in use."""
    print(f"hitrate  {_core.__version__}")
    print(f"numpy    {np.__version__}")
    print(f"simd     {_setting(_core.simd)}")
    print(f"threads  {get_num_threads()}")


def _setting(call: Callable[..., T], *arguments: int) -> T:
    try:
        return call(*arguments)
    except _core.Refusal as refusal:
        raise explain(refusal) from None
