"""Files that are written whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


class Draft:
    """A hidden file beside `path`, which takes its place once it is complete."""

    def __init__(self, path: Path) -> None:
        self._path, self._target = path, path.resolve()
        self._draft = self._target.with_name(f".hitrate-{os.urandom(6).hex()}.tmp")

    def open(self, cleanup: ExitStack) -> None:
        cleanup.callback(self._draft.unlink, missing_ok=True)
        with self._named_in_errors():
            self._file = self._draft.open(
                "x", encoding="utf-8", errors="backslashreplace", newline=""
            )
            cleanup.callback(self._abandon)
            if self._target.exists():
                self._draft.chmod(self._target.stat().st_mode)

    def write(self, text: str) -> None:
        try:
            self._file.write(text)
        except OSError as error:  # A context manager would slow the writing of each row.
            raise self._named(error) from None

    def close(self) -> None:
        with self._named_in_errors():
            self._file.close()

    def publish(self) -> None:
        with self._named_in_errors():
            self._draft.replace(self._target)

    def _abandon(self) -> None:
        with suppress(OSError):
            self._file.close()

    def _named(self, error: OSError) -> OSError:
        return OSError(error.errno, error.strerror, str(self._path))

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._named(error) from None


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    draft = Draft(path)
    with ExitStack() as cleanup:
        draft.open(cleanup)
        for piece in pieces:
            draft.write(piece)
        draft.close()
        draft.publish()
