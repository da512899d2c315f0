"""hitrate beside the floor and every peer, as a table and as the README's chart."""

import json
import statistics
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import hitrate
from benches.cases import COMMON_SHAPES, TABLE, Case
from benches.ours import time_with_floor
from benches.peers import PEERS
from benches.timing import milliseconds, print_header, print_row

Times = dict[str, float | None]

_CHART = Path(__file__).parents[1] / "docs" / "speed.svg"
_PACKAGES = "numpy torch jax torchmetrics keras scikit-learn numkong fast-stats numba"


def main() -> None:
    hitrate.show_config()
    print(", ".join(f"{package} {version(package)}" for package in _PACKAGES.split()))
    times: dict[Case, Times] = {}
    for case in TABLE:
        ours, floor = time_with_floor(case, seconds=2)
        # For a small input, the floor would only time the call to it.
        times[case] = {
            "Floor": floor if case.rows * case.classes > 10**6 else None,
            "hitrate": ours,
        }
    for peer in PEERS:
        command = [sys.executable, "-m", "benches.peers", peer]
        for case, time in zip(TABLE, json.loads(subprocess.check_output(command)), strict=True):
            times[case][peer] = time
    show(times)


def show(times: dict[Case, Times]) -> None:
    _print_table({case: row for case, row in times.items() if case.interface != "report"})
    _print_table({case: row for case, row in times.items() if case.interface == "report"})
    common = [times[case] for case in COMMON_SHAPES[1:]]
    lead = statistics.geometric_mean(_fastest_library(row)[0] / row["hitrate"] for row in common)
    over_numba = statistics.geometric_mean(
        row["Numba"] / row["hitrate"] for row in common if row["Numba"]
    )
    print(
        f"\nGeometric mean lead: {lead:.1f} over the fastest library, {over_numba:.1f} over Numba"
    )
    _draw({case: times[case] for case in COMMON_SHAPES if times[case]["Floor"]})


def _print_table(times: dict[Case, Times]) -> None:
    names = [
        "Floor",
        "hitrate",
        *(peer for peer in PEERS if any(row[peer] for row in times.values())),
    ]
    print_header(["Case", *names, "x floor", "Lead"])
    for case, row in times.items():
        to_floor = f"{row['hitrate'] / row['Floor']:.2f}" if row["Floor"] else ""
        lead = f"{_fastest_library(row)[0] / row['hitrate']:.1f}"
        print_row([str(case), *(milliseconds(row[name]) for name in names), to_floor, lead])


def _fastest_library(row: Times) -> tuple[float, str]:
    return min((row[name], name) for name in PEERS if name != "Numba" and (row[name] or 0) > 0)


def _draw(times: dict[Case, Times]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for at, row in enumerate(times.values()):
        bars = (
            ((row["hitrate"], "hitrate"), -0.2, "#1f6feb"),
            (_fastest_library(row), 0.2, "#b6bec8"),
        )
        for (time, name), shift, colour in bars:
            bar = axes.barh(at + shift, time / row["Floor"], 0.38, color=colour)
            axes.bar_label(bar, [f"{name}, {milliseconds(time)} ms"], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8, linestyle=":")
    axes.set_yticks(range(len(times)), [str(case) for case in times])
    axes.set_xlabel("Time, as a multiple of reading the input once (lower is better)")
    axes.set_title("hitrate and the fastest library for each shape", loc="left")
    axes.invert_yaxis()
    axes.margins(x=0.2, y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hitrate"}):
        figure.savefig(_CHART, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
