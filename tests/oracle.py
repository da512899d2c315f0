"""The rule in plain Python, and arrays in every dtype and layout to hold the core to it."""

import math

import ml_dtypes
import numpy as np

FLOATS = [np.float64, np.float32, np.float16, ml_dtypes.bfloat16]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
DTYPES = [*FLOATS, *INTEGERS, np.bool_]


def is_hit(scores, label, k=1, ties="first"):
    ahead = sum(
        score > scores[label] or (score == scores[label] and column < label and ties == "first")
        for column, score in enumerate(scores)
    )
    return ahead < k and not any(map(math.isnan, scores))


def hits(ids, scores, k=1, ties="first"):
    """1 or 0 for each row of scores whose last axis is the class axis; NaN for a negative id."""
    exact = scores.astype(np.float64) if scores.dtype in FLOATS else scores
    rows = zip(exact.reshape(-1, scores.shape[-1]).tolist(), ids.ravel().tolist(), strict=True)
    found = [is_hit(row, label, k, ties) if label >= 0 else math.nan for row, label in rows]
    return np.reshape(np.array(found, np.float32), ids.shape)


def random_scores(rng, ids, classes, dtype):
    """Scores with many ties and extreme values, where the label is often the largest."""
    if dtype in FLOATS:
        ladder = [-np.inf, -6e4, -2, -1e-7, -0.0, 0.0, 6e-8, 1, 1 + 2**-7, 6e4, np.inf]
    elif dtype is np.bool_:
        ladder = [False, False, True]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        ladder = [low, low + 1, max(low + 1, -1), 1, high // 2, high // 2 + 1, high - 1, high]
    ceilings = rng.integers(1, len(ladder), (*ids.shape, 1))
    rungs = rng.integers(0, ceilings, (*ids.shape, classes))
    for columns in (np.maximum(ids, 0), rng.integers(classes, size=ids.shape)):
        np.put_along_axis(
            rungs, columns[..., None], ceilings - (rng.random(ceilings.shape) < 0.3), -1
        )
    scores = np.array(ladder, dtype)[rungs]
    if dtype in FLOATS:
        scores[rng.random(scores.shape) < 0.1 / classes] = rng.choice([np.nan, -np.nan])
    return scores


def _stepped(array):
    spread = np.zeros([2 * length for length in array.shape], array.dtype)
    view = spread[(slice(None, None, 2),) * array.ndim]
    view[...] = array
    return view


def _cropped(array):
    padded = np.ones([length + 1 for length in array.shape], array.dtype)
    view = padded[(slice(-1),) * array.ndim]
    view[...] = array
    return view


def _unaligned(array):
    view = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    view[...] = array
    return view


def _byte_swapped(array):
    # Byte order is not part of ml_dtypes' types.
    return array if array.dtype == ml_dtypes.bfloat16 else array.astype(array.dtype.newbyteorder())


def _read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "stepped": _stepped,
    "cropped": _cropped,
    "unaligned": _unaligned,
    "byte-swapped": _byte_swapped,
    "read-only": _read_only,
}
