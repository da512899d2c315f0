"""A gate for CI: fail unless the data show that a new model loses less than a point of accuracy.

python examples/regression_gate.py [LABELS BASE NEW] does what this command does, and also writes a
summary for the pull request. Without arguments it makes up a model that is two points worse.

    hitrate compare LABELS BASE NEW --margin 0.01
"""

import sys

import numpy as np

import hitrate

MARGIN = 0.01


def made_up() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    labels = random.integers(10, size=5000)
    base = random.normal(size=(5000, 10)) + 3 * np.eye(10)[labels]
    return labels, base, base + 0.35 * random.normal(size=base.shape)


labels, base, new = map(hitrate.open, sys.argv[1:]) if sys.argv[1:] else made_up()
comparison = hitrate.compare(labels, base, new, names=("base", "new"))
print(comparison)
comparison.save("comparison.md")

# `verdict` raises where there is no test, so a gate that cannot be decided never passes.
verdict, (low, _) = comparison.verdict, comparison.interval()
if low <= -MARGIN:
    sys.exit(f"The verdict is {verdict!r}, and the new model may lose {-low:.2%} of accuracy.")
