"""hitrate against the read floor over many shapes, to find the worst ratio.

python -m benches.sweep [PATTERN] runs the cases for which "group: case" matches.
HITRATE_SIMD and HITRATE_NUM_THREADS choose the instruction set and the threads.
"""

import re
import statistics
import sys

from benches.cases import Case
from benches.groups import GROUPS, Group
from benches.ours import time_with_floor
from benches.timing import milliseconds, print_header, print_row

SUMMARY = ["Group", "Target", "Cases", "Within it", "Median", "Worst", "The worst case"]


def measure(case: Case) -> float:
    """Print the case's line, and return its time as a multiple of the floor."""
    ours, floor = time_with_floor(case, seconds=0.5)
    print_row([str(case), milliseconds(floor), milliseconds(ours), f"{ours / floor:.2f}"])
    return ours / floor


def summary(group: Group, ratios: dict[Case, float]) -> list[str]:
    worst = max(ratios, key=ratios.__getitem__)
    within = sum(ratio <= group.target for ratio in ratios.values()) if group.target else ""
    figures = f"{statistics.median(ratios.values()):.2f}", f"{ratios[worst]:.2f}"
    return [
        group.name,
        str(group.target or ""),
        str(len(ratios)),
        str(within),
        *figures,
        str(worst),
    ]


def main(pattern: str = "") -> None:
    print_header(["Case", "Floor, ms", "hitrate, ms", "x floor"])
    summaries = []
    for group in GROUPS:
        if cases := [case for case in group.cases if re.search(pattern, f"{group.name}: {case}")]:
            summaries.append(summary(group, {case: measure(case) for case in cases}))
    print_header(SUMMARY)
    for row in summaries:
        print_row(row)


if __name__ == "__main__":
    main(*sys.argv[1:])
