"""Every benchmark, each in a process of its own. `python -m benches.NAME` runs one."""

import subprocess
import sys

for name in ("table", "language_model", "footprint", "sweep", "keras_fit", "command"):
    subprocess.run([sys.executable, "-m", f"benches.{name}"], check=True)
