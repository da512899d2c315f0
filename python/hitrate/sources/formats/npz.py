"""`.npz` archives, compressed or not."""

import math
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from hitrate._inputs.dtypes import Array
from hitrate._inputs.lazy import Block, shape_of
from hitrate._inputs.spill import Spill
from hitrate.sources.formats.npy import read_header
from hitrate.sources.formats.saved import Saved, choose_array, damaged

_PIECE_BYTES = 2**18
"""Small enough that a piece is still in the cache when it is checked and copied."""


class Zipped(Saved):
    """A member of an archive. It is checked against its CRC when its last byte is read."""

    mapped = False

    def __init__(self, path: Path, name: str | None) -> None:
        with _unzipping(path), zipfile.ZipFile(path) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            name = choose_array(path, name, list(members))
            self._member = members[name]
            with archive.open(self._member) as file:
                header = read_header(file, self._member.file_size, f"{path}:{name}")
        super().__init__(path, name, header)
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None
        self._unpacked: Array | None = None

    def read(self, block: Block) -> Array:
        offset, shape, dtype, fortran = self._header
        values = np.empty(shape_of(block), dtype)
        if values.nbytes == 0:
            return values
        first = np.ravel_multi_index([each.start for each in block], shape) if shape else 0
        last = np.ravel_multi_index([each.stop - 1 for each in block], shape) if shape else 0
        with self._lock, _unzipping(self.name):
            if fortran or last - first + 1 != values.size:
                return np.asarray(self._whole()[block])
            out, filled = values.reshape(-1).view(np.uint8), 0
            for piece in self._pieces(offset + int(first) * dtype.itemsize, values.nbytes):
                out[filled : filled + len(piece)] = np.frombuffer(piece, np.uint8)
                filled += len(piece)
        return values

    def release(self) -> None:
        with self._lock:
            self._file = self._unpacked = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_file": None, "_unpacked": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def _whole(self) -> Array:
        if self._unpacked is None:
            (offset, shape, dtype, fortran), spill = self._header, Spill()
            for piece in self._pieces(offset, math.prod(shape) * dtype.itemsize):
                spill.write(piece)
            self._unpacked = spill.mapped(shape, dtype, fortran)
        return self._unpacked

    def _pieces(self, start: int, size: int) -> Iterator[bytes]:
        """It reads its way to `start`, since a seek turns off zipfile's check from Python 3.12."""
        file, self._file = self._file, None  # After an error, the next read starts afresh.
        if file is None or file.tell() > start:
            with zipfile.ZipFile(self._path) as archive:
                file = archive.open(self._member)
        while (at := file.tell()) < start + size:
            piece = file.read(min(_PIECE_BYTES, (start if at < start else start + size) - at))
            if not piece:
                raise EOFError("it ends early")
            if at >= start:
                yield piece
        self._file = file


open_file = Zipped


@contextmanager
def _unzipping(name: object) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged(name, error) from None
