"""Files that the command writes: all of them whole or none, and never over a file in use."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hitrate._views.drafts import Draft
from hitrate.errors import InputValueError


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
