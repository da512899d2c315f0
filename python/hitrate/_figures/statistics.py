"""How sure a share is, and the difference of two shares of the same rows."""

import math

import numpy as np

from hitrate._inputs.checks import check_level
from hitrate._inputs.dtypes import Array

NO_INTERVAL = (math.nan, math.nan)
SIGNIFICANCE = 0.05


def wilson(share: float, size: float, level: float) -> tuple[float, float]:
    """Wilson's score interval for `share` of `size` independent rows; NaN without any."""
    z = z_score(level)
    if not size > 0:
        return NO_INTERVAL
    pull = z * z / size
    centre = (share + pull / 2) / (1 + pull)
    radius = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    # Rounding must not move an end past the share, or outside [0, 1].
    return max(0.0, min(share, centre - radius)), min(1.0, max(share, centre + radius))


def wilson_each(shares: Array, sizes: Array, level: float) -> tuple[Array, Array]:
    """The low ends and the high ends of `wilson` for many shares."""
    level = check_level(level)
    ends = [wilson(*each, level) for each in zip(shares.tolist(), sizes.tolist(), strict=True)]
    low, high = np.array(ends).reshape(-1, 2).T
    return low, high


def newcombe(
    both: int, only_a: int, only_b: int, neither: int, level: float
) -> tuple[float, float]:
    """Newcombe's interval for B's share less A's, which joins their Wilson intervals."""
    size = both + only_a + only_b + neither
    if size == 0:
        return wilson(0, 0, level)
    hits_a, hits_b = both + only_a, both + only_b
    a, b = hits_a / size, hits_b / size
    (low_a, high_a), (low_b, high_b) = wilson(a, size, level), wilson(b, size, level)

    agreement: float = both * neither - only_a * only_b
    if agreement > 0:  # Newcombe's continuity correction.
        agreement = max(agreement - size / 2, 0)
    margins = hits_a * (size - hits_a) * hits_b * (size - hits_b)
    correlation = agreement / math.sqrt(margins) if margins else 0.0

    def joined(x: float, y: float) -> float:
        return math.sqrt(max(0.0, x * x + y * y - 2 * correlation * x * y))

    difference = (only_b - only_a) / size
    below, above = joined(b - low_b, high_a - a), joined(high_b - b, a - low_a)
    return max(-1.0, difference - below), min(1.0, difference + above)


def mcnemar(only_a: int, only_b: int) -> float:
    """The chance that tosses of a fair coin split at least as unevenly as these two counts."""
    tosses, fewer = only_a + only_b, min(only_a, only_b)
    half = tosses // 2
    if fewer == half:
        return 1.0
    # The chance of each number of heads below half, relative to that of half. Ratios stay exact
    # where factorials would not, and past 40 standard deviations the chances underflow.
    heads = np.arange(half, max(0, half - math.ceil(20 * math.sqrt(tosses))), -1.0)
    with np.errstate(under="ignore"):
        chances = np.cumprod(heads / (tosses - heads + 1))
    middle = 1 + tosses % 2
    return float(chances[half - 1 - fewer :].sum()) / (float(chances.sum()) + middle / 2)


def holm(p_values: Array) -> Array:
    """Each p-value as Holm's step-down correction for testing them all has it."""
    order = np.argsort(p_values)
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def ratios(parts: Array, wholes: Array) -> Array:
    """NaN where the whole is 0."""
    found: Array = parts / np.where(wholes > 0, wholes, np.nan)
    return found


def z_score(level: float) -> float:
    from statistics import NormalDist  # It takes longer to import than most reports to count.

    return -NormalDist().inv_cdf((1 - check_level(level)) / 2)
