"""`.safetensors` files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from hitrate._inputs.dtypes import BFLOAT16
from hitrate.errors import InputTypeError
from hitrate.sources.formats.saved import Header, Saved, choose_array, damaged

_DTYPES: dict[str, Any] = {
    "BOOL": "?",
    "BF16": BFLOAT16,
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
}


def open_file(path: Path, name: str | None) -> Saved:
    try:
        with safetensors.safe_open(path, "numpy") as checked:
            name = choose_array(path, name, checked.keys())
    except safetensors.SafetensorError as error:
        raise damaged(path, error) from None
    # The library has checked the header. Its own reads copy, and lack bfloat16 for NumPy.
    with path.open("rb") as file:
        tensor = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
        offset = file.tell() + tensor["data_offsets"][0]
    if tensor["dtype"] not in _DTYPES:
        fact, fix = "{name} has dtype {dtype}.", "Save it as BF16 or F32."
        raise InputTypeError("dtype", fact, fix, name=f"{path}:{name}", dtype=tensor["dtype"])
    dtype = np.dtype(_DTYPES[tensor["dtype"]])
    return Saved(path, name, Header(offset, tuple(tensor["shape"]), dtype))
