"""Files that the command writes: whole or not at all, and never over an input."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hitrate: {title}</title>
<style>
:root {{ color-scheme: light dark; font-family: system-ui, sans-serif }}
body {{ margin: 2rem auto; padding: 0 1rem; max-width: 60rem }}
h1 {{ font-size: 1.2rem; overflow-wrap: anywhere }}
</style>
<h1>{title}</h1>
{report}
</html>
"""


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    given = [path for path in outputs if path]
    if len({path.resolve() for path in given}) < len(given):
        raise ValueError(f"--html and --misses both name {given[0]}.")
    for output in filter(Path.exists, given):
        if not output.is_file():
            raise ValueError(f"{output} is not a regular file, so it cannot be written whole.")
        if any(path and output.samefile(path) for path in inputs):
            raise ValueError(f"{output} is an input. Write to another file.")


@contextmanager
def written_whole(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    target = path.resolve()
    draft = target.with_name(f".hitrate-{os.urandom(6).hex()}.tmp")
    try:
        file = draft.open("x", encoding="utf-8", errors="backslashreplace", newline="")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def html_page(result: Any, labels: str, *predictions: str) -> str:
    import html

    title = f"{' and '.join(predictions)} against {labels}"
    return _PAGE.format(title=html.escape(title), report=result._repr_html_())
