"""The read floor: the time that native code takes to read the inputs once."""

import ctypes
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benches.timing import Call

_NAME = {"darwin": "libread_floor.dylib", "win32": "read_floor.dll"}.get(
    sys.platform, "libread_floor.so"
)
_LIBRARY = ctypes.CDLL(str(Path(__file__).parents[1] / "target" / "release" / _NAME))
_LIBRARY.read_once.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_bool]
_LIBRARY.write_once.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_bool]


def floor_calls(inputs: list[np.ndarray], threaded: bool, output_rows: int = 0) -> list[Call]:
    """Ways to read `inputs` and write a new float32 output. The floor is the fastest of them.

    A strided view is charged the bytes of its elements, read from the start of its buffer.
    """
    spans = [(_owner(array).ctypes.data, array.nbytes) for array in inputs]
    threaded = threaded and sum(size for _, size in spans) > 1 << 20

    def touch(streams: int) -> None:
        for start, size in spans:
            _LIBRARY.read_once(start, size, streams, threaded)
        if output_rows:
            output = np.empty(output_rows, np.float32)
            _LIBRARY.write_once(output.ctypes.data, output.nbytes, threaded)

    return [partial(touch, streams) for streams in (1, 2, 4)]


def _owner(array: np.ndarray) -> np.ndarray:
    return _owner(array.base) if isinstance(array.base, np.ndarray) else array
