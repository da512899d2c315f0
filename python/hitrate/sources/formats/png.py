"""PNG masks, whose pixels are class ids: grey levels, or indices into a palette."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from hitrate._inputs.dtypes import Array
from hitrate._inputs.ragged import SampleFiles
from hitrate.errors import InputValueError

_WIDENED_BY = {"L;2": 85, "L;4": 17}
"""Pillow stretches greys of fewer bits over 0 to 255."""


class Masks(SampleFiles):
    def __init__(self, name: str, paths: Sequence[Path]) -> None:
        self.name, self.paths = name, tuple(paths)
        self.stems = [path.stem for path in paths]
        stem, times = Counter(self.stems).most_common(1)[0]
        if times > 1:
            raise InputValueError(
                "repeated_id",
                "{source} has {times} masks named {stem!r}, and masks are paired by their name.",
                source=name,
                times=times,
                stem=stem,
            )

    def sample(self, at: int) -> Array:
        path = self.paths[at]
        with path.open("rb") as file:
            try:
                return _read(Image.open(file, formats=["PNG"]), path)
            except (OSError, SyntaxError, Image.DecompressionBombError) as error:
                fact = "{path} cannot be read as a PNG: {cause}."
                cause = "it is no PNG" if isinstance(error, UnidentifiedImageError) else error
                raise InputValueError("file", fact, path=str(path), cause=str(cause)) from None


def _read(image: Image.Image, path: Path) -> Array:
    if len(image.getbands()) > 1:
        raise InputValueError(
            "colour",
            "{path} is an {mode} image, and a mask has one class id for each pixel.",
            "Map each colour to its class, and save the ids as greys or with a palette.",
            path=str(path),
            mode=image.mode,
        )
    factor = _WIDENED_BY.get(str(image.tile[0][3]))  # type: ignore[attr-defined]
    mask = np.asarray(image)
    return mask // factor if factor else mask


def open_files(name: str, paths: Sequence[Path]) -> Masks:
    return Masks(name, paths)
