"""The file formats. Each is one module with an `open_file` function, and one line below.

An array format's returns a `Saved` array. A table format's returns a `TableFile`, which only yields
batches of rows: what the columns mean is decided elsewhere, in the same way for all of them.
A format with one sample in each file has `open_files` instead, which returns `SampleFiles`.
"""

from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from hitrate._inputs import extras
from hitrate.errors import InputValueError

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".ckpt", ".bin")


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    library: str = "pyarrow"
    extra: str = "tables"
    is_text: bool = False

    @property
    def is_table(self) -> bool:
        return self.extra == "tables"

    def load(self, source: str) -> ModuleType:
        module = f"{__name__}.{self.module}"
        return extras.load(module, self.library, self.extra, f"Reading {source}")


PARQUET = Format("parquet", (".parquet", ".pq"))
PNG = Format("png", (".png",), "PIL", "images")
_DELIMITED = Format("delimited", (), is_text=True)
"""Takes every suffix that no other format has."""
_FORMATS = (
    Format("npy", (".npy",), "numpy", ""),
    Format("npz", (".npz",), "numpy", ""),
    Format("safetensors", (".safetensors",), "safetensors", "safetensors"),
    PARQUET,
    PNG,
    Format("arrow_ipc", (".arrow", ".arrows", ".feather", ".ipc")),
    Format("json_lines", (".jsonl", ".ndjson", ".json"), is_text=True),
)


def format_of(source: str, paths: Sequence[Path]) -> Format:
    formats = set(map(_format_of_file, paths))
    if len(formats) > 1:
        suffixes = ", ".join(sorted({inner_suffix(path) for path in paths}))
        fact = "{source} matches files of several formats: {suffixes}."
        raise InputValueError("file", fact, source=source, suffixes=suffixes)
    return formats.pop()


def inner_suffix(path: Path) -> str:
    """The suffix before any for compression: ".csv" for run.csv.gz."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def _format_of_file(path: Path) -> Format:
    suffix = inner_suffix(path)
    if suffix in _PICKLES:
        raise InputValueError(
            "pickle",
            "{path} is a pickle, and loading one can run any code.",
            "If you trust it, load it in Python and save its array with numpy.save or "
            "safetensors.torch.save_file.",
            path=str(path),
        )
    format = next((each for each in _FORMATS if suffix in each.suffixes), _DELIMITED)
    if path.suffix.lower() in COMPRESSIONS and not format.is_text:
        fact = "{path} is compressed, and only text formats are read that way."
        raise InputValueError("file", fact, "Unpack it first.", path=str(path))
    return format
