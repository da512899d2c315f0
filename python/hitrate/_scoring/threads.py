"""Limits on the threads of a scan that other libraries set: a scheduler's, and threadpoolctl's."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from hitrate import _core


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls on this thread, for schedulers that share out the cores."""
    previous = _core.limit_this_thread(1)
    try:
        yield
    finally:
        _core.limit_this_thread(previous)


def register_if_loaded() -> None:
    """Register with threadpoolctl if the program uses it. Importing it changes the environment."""
    threadpoolctl = sys.modules.get("threadpoolctl")
    if hasattr(threadpoolctl, "register"):
        register_with(threadpoolctl)


@cache
def register_with(threadpoolctl: Any) -> None:
    class Controller(threadpoolctl.LibController):
        user_api = internal_api = "hitrate"
        filename_prefixes = (os.path.basename(_core.__file__).lower(),)  # noqa: PTH119
        check_symbols = ("is_hitrate",)

        def set_additional_attributes(self) -> None:
            # Other packages have libraries of the same name, with the same symbols.
            if os.path.realpath(self.filepath) == os.path.realpath(_core.__file__):
                self.dynlib.is_hitrate = True

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_num_threads(max(1, num_threads))

        def get_version(self) -> str:
            return _core.__version__

    threadpoolctl.register(Controller)
