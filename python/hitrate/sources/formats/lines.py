"""A text file as UTF-8, in chunks of whole lines. Libraries decompress and decode it."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hitrate._tables.table import SAMPLE_ROWS
from hitrate.errors import InputValueError
from hitrate.sources.encoding import encoding_of
from hitrate.sources.formats import COMPRESSIONS

CHUNK_BYTES = 4 * 2**20
_MOST_LINE_BYTES, _MOST_CELL_BYTES, _HEAD_BYTES = 16 * 2**20, 2**17, 2**17


class Chunk(NamedTuple):
    first_line: int
    first_row: int
    text: bytes | bytearray
    lines: int

    def buffer(self) -> pa.Buffer:
        """Arrow's threads may free a buffer late, which aborts an exiting Python if it owns it."""
        copy = pa.allocate_buffer(len(self.text))
        memoryview(copy).cast("B")[:] = self.text
        return copy

    def piece_bytes(self) -> int:
        """What each of Arrow's threads takes: many lines, since each column of it has a cost."""
        return max(2**20, len(self.text) // min(4, 1 + self.lines // 128) + 1)

    def decoded(self) -> list[str]:
        return [row.decode(errors="replace").lstrip("\ufeff") for row in self.text.splitlines(True)]


class Lines:
    """`head` has the first lines. Chunks leave out `skip` of them, and grow by `scale`."""

    def __init__(self, path: Path) -> None:
        self.path, self.skip, self.scale = path, 0, 1
        with self._bytes() as stream:
            start = stream.read(8 * _HEAD_BYTES)
        if len(start) == 8 * _HEAD_BYTES and (end := max(map(start.rfind, b"\r\n"))) > 0:
            start = start[: end + end % 2]  # A whole number of characters, in UTF-16 too.
        self._encoding = encoding_of(path, start)
        self._ends_in_returns = start.count(b"\r") > 2 * start.count(b"\n")
        with self._text() as stream:
            self._head = stream.read(_HEAD_BYTES) + b"".join(self._line(stream) for _ in range(8))
        self.head = Chunk(1, 0, self._head, 0).decoded()[:SAMPLE_ROWS]
        self._first_rows = {0: 0}

    def parsed(self, parse: Callable[[Chunk], pa.Table]) -> Iterator[pa.Table]:
        for at, chunk in enumerate(self._chunks()):
            table = parse(chunk)
            self._first_rows[at + 1] = chunk.first_row + len(table)
            yield table

    def chunk_with(self, row: int) -> Chunk:
        """The chunk that holds a row which has been parsed."""
        return next(c for at, c in enumerate(self._chunks(), 1) if row < self._first_rows[at])

    def _chunks(self) -> Iterator[Chunk]:
        at, line, size = 0, self.skip + 1, CHUNK_BYTES * self.scale
        with self._text() as stream:
            stream.read(sum(map(len, self._head.splitlines(True)[: self.skip])))
            while end := stream.readinto(text := bytearray(size)):
                text[end:] = self._line(stream)
                # A line break between quotes ends no row. If none closes, it was only a character.
                quotes, limit = b'"' in text and text.count(b'"'), len(text) + _MOST_CELL_BYTES
                while quotes % 2 and len(text) < limit and (more := self._line(stream)):
                    quotes += more.count(b'"')
                    text += more
                returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
                feeds = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
                lines = feeds + returns + (not text.endswith((b"\n", b"\r")))
                yield Chunk(line, self._first_rows[at], text, lines)
                at, line = at + 1, line + lines

    def _line(self, stream: io.BufferedReader) -> bytes:
        if len(line := stream.readline(_MOST_LINE_BYTES + 1)) > _MOST_LINE_BYTES:
            fact = "{path} has a line of more than {limit} MiB."
            raise InputValueError("file", fact, path=str(self.path), limit=_MOST_LINE_BYTES >> 20)
        return line

    def _text(self) -> io.BufferedReader:
        stream = pa.transcoding_input_stream(self._bytes(), self._encoding, "utf_8")
        if self._ends_in_returns:
            stream = pa.TransformInputStream(stream, lambda part: bytes(part).replace(b"\r", b"\n"))
        return io.BufferedReader(stream)

    def _bytes(self) -> pa.NativeFile:
        compression = COMPRESSIONS.get(self.path.suffix.lower())
        return pa.input_stream(pa.OSFile(str(self.path)), compression)
