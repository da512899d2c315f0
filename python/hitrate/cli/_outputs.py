"""Files that the command writes: all of them whole or none, and never over a file in use."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hitrate.errors import InputValueError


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


@contextmanager
def drafts(
    outputs: Sequence[Path | None], inputs: Sequence[Path | str]
) -> Iterator[list[Draft | None]]:
    """A draft for each output that is wanted. All are published if the block succeeds."""
    _check([path for path in outputs if path], inputs)
    each = [Draft(path) if path else None for path in outputs]
    with ExitStack() as cleanup:
        # They are opened first, so that a bad path fails before the work and not after it.
        for draft in filter(None, each):
            draft.open(cleanup)
        yield each
        # A full disk may show only at the last flush, so none is published until all are closed.
        for step in (Draft.close, Draft.publish):
            for draft in filter(None, each):
                step(draft)


def _check(outputs: Sequence[Path], inputs: Sequence[Path | str]) -> None:
    def refusal(path: Path, fault: str) -> InputValueError:
        return InputValueError("output", fault, "Write to another file.", path=str(path))

    if len({path.resolve() for path in outputs}) < len(outputs):
        raise refusal(outputs[0], "--html and --misses both name {path}.")
    for path in filter(Path.exists, outputs):
        if not path.is_file():
            raise refusal(path, "{path} is not a regular file, so it cannot be written whole.")
        if any(_is_same(path, each) for each in inputs):
            raise refusal(path, "{path} is an input.")
        # As /dev/stdout may be. Replacing it would destroy a log that the shell is appending to.
        if any(_is_same(path, descriptor) for descriptor in _open_descriptors()):
            raise refusal(path, "{path} is already open, as the command's output or the like.")


def _is_same(path: Path, other: Path | str | int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.stat(other))  # noqa: PTH116
    except OSError:
        return False


def _open_descriptors() -> list[int]:
    return [0, 1, 2, *(int(each.name) for each in Path("/dev/fd").glob("[0-9]*"))]
