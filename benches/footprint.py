"""What hitrate costs besides a scan: import time, and memory on large inputs."""

import os
import statistics
import subprocess
import sys

_IMPORT = """
import time, numpy
start = time.perf_counter()
import hitrate
print(time.perf_counter() - start)
"""
_MEMORY = """
import resource, sys, numpy as np, hitrate
scores = np.ones((64, 129, 32_768), np.float32)[:, :-1]
ids = np.zeros(scores.shape[:2], np.int64)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
assert hitrate.SparseCategoricalAccuracy()(ids, scores) == 1
after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print((after - before) * (1 if sys.platform == "darwin" else 1024))
"""
_LOSS = """
import resource, sys, numpy as np, hitrate
logits = np.full((64, 129, 32_768), 2, np.float32)[:, :-1]
ids = np.zeros(logits.shape[:2], np.int64)
hitrate.evaluate([0], [[2.0, 1.0]], scores="logits")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
assert round(hitrate.evaluate(ids, logits, scores="logits").perplexity) == 32_768
assert hitrate.compare(ids, logits, logits, scores="logits").kl == 0
after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print((after - before) * (1 if sys.platform == "darwin" else 1024))
"""
_FRAME = """
import resource, sys, numpy as np, polars, hitrate
frame = polars.DataFrame({f"p_{at}": np.ones(5_000_000, np.float32) for at in range(20)})
ids = np.full(len(frame), 0)
hitrate.evaluate(ids[:10], frame[:10])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
assert hitrate.evaluate(ids, frame).accuracy == 1
after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print((after - before) * (1 if sys.platform == "darwin" else 1024))
"""


def _measure(script: str) -> float:
    # An installed package has its bytecode cached, whatever this shell's settings are.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", script], env=environment))


def main() -> None:
    import_time = statistics.median(_measure(_IMPORT) for _ in range(15))
    print(f"\nimport hitrate, after NumPy: {import_time * 1e3:.1f} ms")
    print(f"Peak memory added by an update on a 1 GB view: {_measure(_MEMORY) / 1e6:.1f} MB")
    print(f"The same for its loss, and then its KL: {_measure(_LOSS) / 1e6:.1f} MB")
    print(f"The same for a report on a 400 MB Polars frame: {_measure(_FRAME) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
