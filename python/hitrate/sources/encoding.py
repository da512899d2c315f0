"""How a text file is encoded."""

from pathlib import Path

from hitrate.errors import InputValueError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""Of those that fit a file, the first is taken."""


def encoding_of(path: Path, head: bytes) -> str:
    """`head` is the start of the file, and ends with a whole character."""
    if head.isascii() and b"\0" not in head:
        return _ENCODINGS[0]
    import charset_normalizer  # It takes longer to import than most files take to score.

    # Class names need not look like a language, so no text is too odd to fit.
    fitting = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=float("inf"))
    names = {name for match in fitting for name in match.could_be_from_charset}
    encoding = next((name for name in _ENCODINGS if name in names), None)
    if encoding is None or "\0" in head.decode(encoding):
        raise InputValueError(
            "file",
            "{path} is not text in UTF-8, UTF-16 or Windows-1252, nor a format that hitrate reads.",
            "Save it as CSV, Parquet or .npy, or open it in Python and pass its array to "
            "hitrate.evaluate.",
            path=str(path),
        )
    return encoding
