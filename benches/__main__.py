"""Every benchmark, each in a process of its own. `python -m benches.NAME` runs one."""

import subprocess
import sys

NAMES = "table loss samples language_model footprint sweep one_liners text keras_fit command"

for name in NAMES.split():
    subprocess.run([sys.executable, "-m", f"benches.{name}"], check=True)
