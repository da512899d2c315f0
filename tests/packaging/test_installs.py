"""Each way to install works in a clean environment outside the checkout.

It needs uv on the PATH, and an interpreter in NEWEST_PYTHON. `make test-packaging` sets up both.
"""

import json
import os
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CORE_TESTS = [f"test_{name}.py" for name in ("cases", "metrics", "properties", "errors")]


@pytest.fixture(scope="module", autouse=True)
def shared_build_folder(tmp_path_factory):
    """The builds compile the crate's dependencies once, and leave the checkout's build alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_TARGET_DIR", str(tmp_path_factory.mktemp("target")))
        patch.delenv("PYTHONPATH", raising=False)
        yield


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *requirements, python=sys.executable):
    """Make an environment with only these requirements, and return its programs' folder."""
    run("uv", "venv", "--python", python, folder / "venv")
    run("uv", "pip", "install", "--python", folder / "venv", *requirements)
    return folder / "venv" / "bin"


def build(folder, *command):
    run(sys.executable, "-m", "maturin", *command, "--out", folder)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(tmp_path_factory.mktemp("wheel"), "build", "--release", "--locked")


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sdist"), "sdist")


@pytest.fixture
def git_url():
    """The last commit, whatever else the checkout holds."""
    return f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD').strip()}"


@pytest.mark.parametrize("source", ["wheel", "sdist", "git_url"])
def test_the_command_scores_files(source, request, tmp_path):
    programs = install(tmp_path, request.getfixturevalue(source))
    save = (
        "import hitrate, numpy; print(hitrate.__file__);"
        "numpy.save('labels', [0, 1, 1, 0]);"
        "numpy.save('scores', [[0.9, 0.1]] * 2 + [[0.2, 0.8], [0.6, 0.4]])"
    )
    assert run(programs / "python", "-c", save, cwd=tmp_path).startswith(str(tmp_path))
    printed = run(programs / "hitrate", "score", "labels.npy", "scores.npy", "--json", cwd=tmp_path)
    assert json.loads(printed)["accuracy"] == 0.75


def test_the_wheel_holds_the_package_with_its_types_and_licence(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    source = ROOT / "python"
    modules = {path.relative_to(source).as_posix() for path in source.rglob("*.py")}
    assert "-cp311-abi3-" in wheel.name
    assert names >= {*modules, "hitrate/py.typed", "hitrate/_core.pyi"}
    assert any(name.endswith("licenses/LICENSE") for name in names)


def test_the_sdist_holds_nothing_built(sdist):
    with tarfile.open(sdist) as archive:
        names = archive.getnames()
    assert any(name.endswith("/Cargo.lock") for name in names)
    assert not [name for name in names if name.endswith((".so", ".pyc")) or "/.venvs/" in name]


def test_the_core_tests_pass_on_the_oldest_numpy(wheel, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (numpy,) = (each for each in project["dependencies"] if each.startswith("numpy>="))
    programs = install(tmp_path, wheel, numpy.replace(">=", "=="), "--group", "test")
    print(run(programs / "pytest", "-q", *(ROOT / "tests" / name for name in CORE_TESTS)))


def test_the_python_tests_pass_on_the_newest_python(wheel, tmp_path):
    requirements = f"hitrate[all] @ {wheel.as_uri()}", "--group", "peers"
    programs = install(tmp_path, *requirements, python=os.environ["NEWEST_PYTHON"])
    assert " passed" in run(programs / "pytest", "-q", "-p", "no:cacheprovider")
