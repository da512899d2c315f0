"""`.npy` files."""

import math
from pathlib import Path
from typing import IO

from numpy.lib import format as npy

from hitrate.errors import InputValueError
from hitrate.sources.formats.saved import Header, Saved


def open_file(path: Path, name: str | None) -> Saved:
    if name is not None:
        fact = "{path} holds one array, which has no name."
        raise InputValueError("file", fact, "Leave out :{name}.", path=str(path), name=name)
    with path.open("rb") as file:
        return Saved(path, None, read_header(file, path.stat().st_size, str(path)))


def read_header(file: IO[bytes], size: int, name: str) -> Header:
    try:
        is_first_version = npy.read_magic(file) == (1, 0)
        read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, fortran, dtype = read(file)
    except Exception as error:  # NumPy lets the errors of Python's own parser through.
        fact = "{name} has no readable .npy header: {cause:.200}"
        raise InputValueError("damaged", fact, name=name, cause=str(error)) from None
    if dtype.hasobject:
        raise InputValueError(
            "pickle",
            "{name} holds pickled objects, and loading them can run any code.",
            "If you trust it, load it with allow_pickle=True and save array.astype(float) or "
            "array.astype(str).",
            name=name,
        )
    needed, found = math.prod(shape) * dtype.itemsize, size - file.tell()
    if needed != found or min(shape, default=0) < 0:
        raise InputValueError(
            "damaged",
            "{name} {fault}: its header promises {needed:,} bytes for shape {shape}, "
            "and {found:,} follow.",
            name=name,
            fault="is cut short" if found < needed else "has data beyond its array",
            needed=needed,
            shape=shape,
            found=found,
        )
    return Header(file.tell(), shape, dtype, fortran)
