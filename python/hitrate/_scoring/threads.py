"""Limits on the threads of a scan that other libraries set: a scheduler's, and threadpoolctl's."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hitrate import _core

_OPENMP_SETTING = "KMP_DUPLICATE_LIB_OK"
"""Importing threadpoolctl sets it, which would silence a check in programs that never asked to."""


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls on this thread, for schedulers that share out the cores."""
    previous = _core.limit_this_thread(1)
    try:
        yield
    finally:
        _core.limit_this_thread(previous)


def register_with_threadpoolctl() -> None:
    """Let threadpoolctl list and limit our threads, if it is installed."""
    had_setting = _OPENMP_SETTING in os.environ
    try:
        threadpoolctl: Any = importlib.import_module("threadpoolctl")
    except ImportError:
        return
    if not had_setting:
        os.environ.pop(_OPENMP_SETTING, None)
    if not hasattr(threadpoolctl, "register"):
        return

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
