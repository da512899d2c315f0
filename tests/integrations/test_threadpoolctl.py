import subprocess
import sys

import pytest

CHECK = """
import scipy.optimize  # It loads another library named _core.
hitrate._core.set_num_threads(3)
(info,) = [each for each in threadpoolctl.threadpool_info() if each["user_api"] == "hitrate"]
assert (info["num_threads"], info["version"]) == (3, hitrate.__version__)
with threadpoolctl.threadpool_limits(1):
    assert hitrate.get_num_threads() == 1
with threadpoolctl.threadpool_limits(2, user_api="hitrate"):
    assert hitrate.get_num_threads() == 2
with threadpoolctl.threadpool_limits(1, user_api="blas"):
    assert hitrate.get_num_threads() == 3
assert hitrate.get_num_threads() == 3
"""


@pytest.mark.parametrize(
    "imports", ["import threadpoolctl, hitrate", "import hitrate, threadpoolctl"]
)
def test_limits_apply_in_either_import_order(imports):
    done = subprocess.run([sys.executable, "-c", imports + CHECK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("before", ["pass", "sys.modules['threadpoolctl'] = None"])
def test_importing_hitrate_leaves_the_process_as_it_was(before):
    script = f"""
import os, sys, numpy
{before}
os.environ.pop("KMP_DUPLICATE_LIB_OK", None)
environment, finders = dict(os.environ), list(sys.meta_path)
import hitrate
assert (dict(os.environ), sys.meta_path) == (environment, finders)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
