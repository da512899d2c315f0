"""`.npy`, `.npz` and `.safetensors` files, and shards of them."""

import bisect
import itertools
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from hitrate._arrays import BFLOAT16, Array
from hitrate._errors import Shape
from hitrate.sources._source import (
    BLOCK_BYTES,
    Block,
    Source,
    listed,
    map_array,
    require,
    shape_of,
    spill,
)

_SAFETENSORS_DTYPES: dict[str, Any] = {
    "BOOL": "?",
    "BF16": BFLOAT16,
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
}


class Header(NamedTuple):
    offset: int
    shape: Shape
    dtype: np.dtype[Any]
    fortran: bool = False


def open_array(source: str, paths: list[Path], suffix: str, name: str | None) -> Source:
    opener = {".npy": _open_npy, ".npz": Zipped, ".safetensors": _open_safetensors}[suffix]
    shards = [opener(path, name) for path in paths]
    array = shards[0] if len(shards) == 1 else Shards(source, shards)
    array.paths = paths
    return array


class Saved(Source):
    """An array whose bytes lie in a file, and are mapped a block at a time."""

    mapped = True

    def __init__(self, path: Path, name: str | None, header: Header) -> None:
        self.name = f"{path}:{name}" if name else str(path)
        self._path = path.absolute()
        self._header = header

    @property
    def shape(self) -> Shape:
        return self._header.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._header.dtype

    def read(self, block: Block) -> Array:
        # A map holds a descriptor, so one kept for each of many shards would use them all up.
        with self._path.open("rb") as file:
            return np.asarray(map_array(file, *self._header)[block])

    def release(self) -> None:
        """Let go of what is kept between reads."""


class Zipped(Saved):
    """A member of an `.npz`, unpacked and checked against its CRC as it is read."""

    mapped = False

    def __init__(self, path: Path, name: str | None) -> None:
        import zipfile

        with _unzipping(path), zipfile.ZipFile(path) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            name = _choose(path, name, list(members))
            self._member = members[name]
            with archive.open(self._member) as file:
                header = _read_header(file, self._member.file_size, f"{path}:{name}")
        super().__init__(path, name, header)
        self._lock = threading.Lock()

    def read(self, block: Block) -> Array:
        offset, shape, dtype, fortran = self._header
        size = math.prod(shape_of(block))
        if size == 0:
            return np.empty(shape_of(block), dtype)
        first = np.ravel_multi_index([each.start for each in block], shape) if shape else 0
        last = np.ravel_multi_index([each.stop - 1 for each in block], shape) if shape else 0
        with self._lock, _unzipping(self.name):
            if fortran or last - first + 1 != size:
                return np.asarray(self._unpacked[block])
            self._file.seek(offset + int(first) * dtype.itemsize)
            return np.frombuffer(self._next(size * dtype.itemsize), dtype).reshape(shape_of(block))

    def release(self) -> None:
        with self._lock:
            vars(self).pop("_file", None)
            vars(self).pop("_unpacked", None)

    @cached_property
    def _file(self) -> IO[bytes]:
        import zipfile

        with zipfile.ZipFile(self._path) as archive:
            return archive.open(self._member)

    @cached_property
    def _unpacked(self) -> Array:
        offset, shape, dtype, fortran = self._header
        self._file.seek(offset)
        left = range(self._member.file_size - offset, 0, -BLOCK_BYTES)
        return spill((self._next(min(size, BLOCK_BYTES)) for size in left), shape, dtype, fortran)

    def _next(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError("it ends early")
        return data


class Shards(Source):
    """Arrays joined along their first axis."""

    def __init__(self, name: str, shards: Sequence[Saved]) -> None:
        first = shards[0]
        for shard in shards:
            alike = shard.dtype.kind == first.dtype.kind and shard.shape[1:] == first.shape[1:]
            if not (alike and shard.shape):
                raise ValueError(
                    f"{shard.name} is {shard.dtype} of shape {shard.shape}, and {first.name} is "
                    f"{first.dtype} of shape {first.shape}. Shards may differ only in length."
                )
        self.name = name
        self.borders = [0, *itertools.accumulate(shard.shape[0] for shard in shards)]
        self.mapped = first.mapped
        self._shards = shards
        self._dtype = np.result_type(*{shard.dtype for shard in shards})

    @property
    def shape(self) -> Shape:
        return (self.borders[-1], *self._shards[0].shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def read(self, block: Block) -> Array:
        rows, *others = block
        first = self._shard_at(rows.start)
        if first + 1 == len(self._shards) or rows.stop <= self.borders[first + 1]:
            return self._read_shard(first, rows, others)
        joined, filled = np.empty(shape_of(block), self.dtype), 0
        for at in range(first, self._shard_at(rows.stop - 1) + 1):
            piece = self._read_shard(at, rows, others)
            joined[filled : filled + len(piece)] = piece
            filled += len(piece)
        return joined

    def locate(self, row: Shape) -> tuple[str, Shape]:
        at = self._shard_at(row[0])
        return self._shards[at].name, (row[0] - self.borders[at], *row[1:])

    def _shard_at(self, row: int) -> int:
        return bisect.bisect_right(self.borders, row, hi=len(self._shards)) - 1

    def _read_shard(self, at: int, rows: slice, others: list[slice]) -> Array:
        shard, start = self._shards[at], self.borders[at]
        piece = shard[(slice(max(rows.start - start, 0), rows.stop - start), *others)]
        at_end = all(each.stop == end for each, end in zip(others, self.shape[1:], strict=True))
        if at_end and rows.stop >= self.borders[at + 1]:
            shard.release()
        return piece


def _open_npy(path: Path, name: str | None) -> Saved:
    if name is not None:
        raise ValueError(f"{path} holds one array, which has no name. Leave out :{name}.")
    with path.open("rb") as file:
        return Saved(path, None, _read_header(file, path.stat().st_size, str(path)))


def _open_safetensors(path: Path, name: str | None) -> Saved:
    require("safetensors", "safetensors", str(path))
    import json

    import safetensors

    try:
        with safetensors.safe_open(path, "numpy") as checked:
            name = _choose(path, name, checked.keys())
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is damaged, or is not a safetensors file: {error}.") from None
    # The library has checked the header. Its own reads copy, and lack bfloat16 for NumPy.
    with path.open("rb") as file:
        tensor = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
        offset = file.tell() + tensor["data_offsets"][0]
    if tensor["dtype"] not in _SAFETENSORS_DTYPES:
        raise TypeError(f"{path}:{name} has dtype {tensor['dtype']}. Save it as BF16 or F32.")
    dtype = np.dtype(_SAFETENSORS_DTYPES[tensor["dtype"]])
    return Saved(path, name, Header(offset, tuple(tensor["shape"]), dtype))


def _read_header(file: IO[bytes], size: int, name: str) -> Header:
    try:
        read = (
            npy.read_array_header_1_0
            if npy.read_magic(file) == (1, 0)
            else npy.read_array_header_2_0
        )
        shape, fortran, dtype = read(file)
    except Exception as error:  # NumPy lets the errors of Python's own parser through.
        raise ValueError(f"{name} has no readable .npy header: {error!s:.200}") from None
    if dtype.hasobject:
        raise ValueError(
            f"{name} holds pickled objects, and loading them can run any code. If you trust it, "
            "load it with allow_pickle=True and save array.astype(float) or array.astype(str)."
        )
    needed, found = math.prod(shape) * dtype.itemsize, size - file.tell()
    if needed != found or min(shape, default=0) < 0:
        fault = "is cut short" if found < needed else "has data beyond its array"
        raise ValueError(
            f"{name} {fault}: its header promises {needed:,} bytes for shape {shape}, "
            f"and {found:,} follow."
        )
    return Header(file.tell(), shape, dtype, fortran)


def _choose(path: Path, name: str | None, names: list[str]) -> str:
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        fault = f"holds {len(names)} arrays" if name is None else f"has no array {name!r}"
        raise ValueError(f"{path} {fault}. Name one of {listed(names)} as {path}:NAME.")
    return name


@contextmanager
def _unzipping(name: object) -> Iterator[None]:
    import zipfile
    import zlib

    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"{name} is damaged or cut short: {error}.") from None
