"""A text file as UTF-8, in chunks of whole lines. Libraries decompress and decode it."""

import bisect
import codecs
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hitrate._inputs.dtypes import Array
from hitrate.errors import InputValueError
from hitrate.sources.encoding import encoding_of
from hitrate.sources.formats import COMPRESSIONS

MAX_LINE_BYTES = 16 * 2**20
CHUNK_BYTES = 4 * 2**20
_HEAD_BYTES = 2**16
_LINE = rb"[^\r\n]*(\r\n?|\n)|[^\r\n]+"


class Chunk(NamedTuple):
    first_line: int
    text: bytes
    lines: int

    def buffer(self) -> pa.Buffer:
        """Arrow's threads may free a buffer late, which aborts an exiting Python if it owns it."""
        copy = pa.allocate_buffer(len(self.text))
        memoryview(copy).cast("B")[:] = self.text
        return copy

    def piece_bytes(self, columns: int) -> int:
        """What each of Arrow's threads takes. It must hold a line, and each column has a cost."""
        return min(
            max(2**20, 2**12 * columns, 8 * len(self.text) // (self.lines or 1)), len(self.text) + 1
        )

    def without_empty_lines(self, separator: str) -> "tuple[Chunk, Array]":
        """Also without spaces that align columns. Says how many lines remain above each gap."""
        lines, padding = self.text.splitlines(), f" \t{separator}".encode()
        is_filled = [bool(line.strip(padding)) for line in lines]
        kept = itertools.compress(map(bytes.strip, lines) if separator == " " else lines, is_filled)
        text, empty = b"\n".join(kept), np.flatnonzero(np.logical_not(is_filled))
        while separator == " " and b"  " in text:
            text = text.replace(b"  ", b" ")
        return self._replace(text=text, lines=len(lines) - len(empty)), empty - np.arange(
            len(empty)
        )

    def decoded(self) -> list[str]:
        return [line.decode(errors="replace") for line in self.text.splitlines(keepends=True)]


class Lines:
    """Reads a file from its start any number of times, and remembers which chunk has which row."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._bytes() as stream:
            head = stream.read(_HEAD_BYTES * 16)
        if len(head) == _HEAD_BYTES * 16 and (end := head.rfind(b"\n")) > 0:
            head = head[: end + end % 2]  # A whole number of characters, in UTF-16 too.
        self._encoding = encoding_of(path, head)
        self._first_rows = [0]

    def head(self, most: int) -> list[str]:
        """The first lines: `most` of them, or fewer if they are long."""
        lines: list[str] = []
        for size, chunk in enumerate(self.chunks(size=_HEAD_BYTES)):
            lines += chunk.decoded()
            if len(lines) >= (most if size < 1 else 64 if size < 16 else 8):
                break
        return lines[:most]

    def chunks(
        self, skip: int = 0, quoted: bool = False, size: int | None = None
    ) -> Iterator[Chunk]:
        """All but the first `skip` lines. If cells may be `quoted`, none is cut in two."""
        line, rest = 1, b""
        with pa.transcoding_input_stream(self._bytes(), self._encoding, "utf_8") as stream:
            more = stream.read(size or CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
            while text := rest + more:
                more = stream.read(size or CHUNK_BYTES)
                end = _last_break(text, quoted) if more else len(text)
                text, rest = text[:end], text[end:]
                if len(rest) > MAX_LINE_BYTES:
                    fact = "{path} has a line of more than {limit} MiB."
                    raise InputValueError(
                        "file", fact, path=str(self.path), limit=MAX_LINE_BYTES >> 20
                    )
                if line <= skip:
                    skipped = list(itertools.islice(re.finditer(_LINE, text), skip + 1 - line))
                    line, text = line + len(skipped), text[skipped[-1].end() if skipped else 0 :]
                if text:
                    lines = _count_lines(text)
                    yield Chunk(line, text, lines)
                    line += lines

    def note_rows(self, chunk: int, rows: int) -> None:
        if chunk + 1 == len(self._first_rows):
            self._first_rows.append(self._first_rows[-1] + rows)

    def chunk_with(self, row: int, skip: int = 0, quoted: bool = False) -> tuple[Chunk, int]:
        """The chunk that holds a row which has been noted, and the row's position in it."""
        at = bisect.bisect_right(self._first_rows, row) - 1
        return next(itertools.islice(self.chunks(skip, quoted), at, None)), row - self._first_rows[
            at
        ]

    def _bytes(self) -> pa.NativeFile:
        compression = COMPRESSIONS.get(self.path.suffix.lower())
        return pa.input_stream(pa.OSFile(str(self.path)), compression)


def _count_lines(text: bytes) -> int:
    returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    feeds = np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))  # Quicker than `count`.
    return int(feeds) + returns + (not text.endswith((b"\n", b"\r")))


def _last_break(text: bytes, quoted: bool) -> int:
    """Where the last whole row ends. If no quote nearby closes, it was only a character."""
    newline = b"\n" if b"\n" in text else b"\r"
    last = end = text.rfind(newline, 0, len(text) - (newline == b"\r")) + 1
    quotes = text.count(b'"', 0, end) if quoted and b'"' in text else 0
    while quotes % 2 and end and last - end < 2 * _HEAD_BYTES:
        end, before = text.rfind(newline, 0, end - 1) + 1, end
        quotes -= text.count(b'"', end, before)
    return last if quotes % 2 or (not end and last > 2 * _HEAD_BYTES) else end
