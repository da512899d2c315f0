# Each target sets up what it needs, given Python 3.11 or later, Rust and make.

PYTHON ?= python3
TOOLS := .venvs/tools
DEV := .venvs/dev
FRAMEWORKS := .venvs/frameworks
NEWEST_VERSION := 3.15
NEWEST := .venvs/python-$(NEWEST_VERSION)
OLDEST_KERAS := .venvs/keras-3.10.0
ON_OLDEST_KERAS := PYTHONPATH=$(abspath $(OLDEST_KERAS)) $(FRAMEWORKS)/bin/pytest
TF_KERAS := .venvs/tf_keras
INSTALL := $(TOOLS)/bin/uv pip install --quiet
CONDA_FORGE := micromamba create --yes --quiet --channel conda-forge
BROWSER := .venvs/browser
CORE := python/hitrate/_core.abi3.so
ACTIONLINT := $(or $(shell command -v actionlint),.venvs/actionlint/bin/actionlint)

.PHONY: demo test test-browser test-dependent test-integrations test-packaging lint lint-workflows bench clean

demo: $(CORE)
	$(DEV)/bin/python examples/digits.py

test: $(CORE)
	cargo test
	$(DEV)/bin/pytest

test-browser: $(CORE) $(BROWSER)/bin/geckodriver
	BROWSER_PREFIX=$(abspath $(BROWSER)) $(DEV)/bin/pytest tests/browser

test-dependent:
	tests/dependent/check

# Keras has one back end to a process.
test-integrations: $(CORE) $(FRAMEWORKS)/.installed $(OLDEST_KERAS) $(TF_KERAS)
	PYTHONPATH=$(abspath $(TF_KERAS)) $(FRAMEWORKS)/bin/pytest tests/integrations --ignore tests/integrations/keras_backends
	KERAS_BACKEND=tensorflow $(FRAMEWORKS)/bin/pytest tests/integrations/keras_backends
	KERAS_BACKEND=jax $(FRAMEWORKS)/bin/pytest tests/integrations/keras_backends
	KERAS_BACKEND=torch $(FRAMEWORKS)/bin/pytest tests/integrations/keras_backends
	KERAS_BACKEND=tensorflow $(ON_OLDEST_KERAS) tests/integrations/keras_backends/test_keras_models.py
	KERAS_BACKEND=jax $(ON_OLDEST_KERAS) tests/integrations/keras_backends/test_keras_models.py
	KERAS_BACKEND=torch $(ON_OLDEST_KERAS) tests/integrations/keras_backends

test-packaging: $(DEV)/.installed $(NEWEST)/bin/python
	NEWEST_PYTHON=$(abspath $(NEWEST))/bin/python PATH="$(abspath $(TOOLS))/bin:$$PATH" $(DEV)/bin/pytest tests/packaging

lint: $(CORE)
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo fmt --manifest-path tests/dependent/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	PYO3_PYTHON=$(abspath $(DEV))/bin/python cargo clippy --workspace --all-targets --all-features -- -D warnings
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/ruff check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-cache
	$(DEV)/bin/python -m mypy.stubtest hitrate._core

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) -verbose

bench: $(CORE) $(FRAMEWORKS)/.installed
	$(INSTALL) --python $(FRAMEWORKS) --group bench
	cargo build --release --package read-floor
	$(FRAMEWORKS)/bin/python -m benches

clean:
	rm -rf .venvs target build dist $(CORE)

$(TOOLS)/bin/uv:
	$(PYTHON) -m venv $(TOOLS)
	$(TOOLS)/bin/pip install --quiet uv

$(DEV)/.installed: pyproject.toml | $(TOOLS)/bin/uv
	$(PYTHON) -m venv --without-pip $(DEV)
	$(INSTALL) --python $(DEV) --group dev --requirements pyproject.toml --all-extras
	touch $@

# conda-forge has a PyTorch for the CPU. PyPI's is several GB, and is the fallback.
$(FRAMEWORKS)/bin/python:
	if command -v micromamba >/dev/null; \
		then $(CONDA_FORGE) --prefix $(abspath $(FRAMEWORKS)) python=3.11 pytorch-cpu; \
		else $(PYTHON) -m venv --without-pip $(FRAMEWORKS); fi

# The .pth file shares the checkout's core, which an editable install would build a second time.
$(FRAMEWORKS)/.installed: pyproject.toml | $(TOOLS)/bin/uv $(FRAMEWORKS)/bin/python
	$(INSTALL) --python $(FRAMEWORKS) --compile-bytecode --group frameworks --requirements pyproject.toml --all-extras
	echo "$(abspath python)" > "$$($(FRAMEWORKS)/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/hitrate.pth"
	touch $@

$(OLDEST_KERAS): | $(FRAMEWORKS)/.installed
	$(INSTALL) --python $(FRAMEWORKS) --no-deps --target $@ $(subst -,==,$(notdir $@))

# Each release of tf_keras is for one of TensorFlow, and would pull in that one's GPU build.
$(TF_KERAS): $(FRAMEWORKS)/.installed
	rm -rf $@
	$(INSTALL) --python $(FRAMEWORKS) --no-deps --target $@ \
		"tf_keras==$$($(FRAMEWORKS)/bin/python -c 'import tensorflow; print(*tensorflow.__version__.split(".")[:2], "*", sep=".")')"

$(NEWEST)/bin/python: | $(TOOLS)/bin/uv
	if command -v micromamba >/dev/null; \
		then $(CONDA_FORGE) --prefix $(abspath $(NEWEST)) python=$(NEWEST_VERSION); \
		else $(TOOLS)/bin/uv venv --python $(NEWEST_VERSION) $(NEWEST); fi

$(BROWSER)/bin/geckodriver:
	$(CONDA_FORGE) --prefix $(abspath $(BROWSER)) firefox geckodriver gtk3 alsa-lib

.venvs/actionlint/bin/actionlint:
	$(CONDA_FORGE) --prefix $(abspath .venvs/actionlint) actionlint

$(CORE): $(DEV)/.installed Cargo.toml Cargo.lock build.rs $(shell find src -name '*.rs')
	PATH="$(abspath $(TOOLS))/bin:$$PATH" VIRTUAL_ENV=$(abspath $(DEV)) $(DEV)/bin/maturin develop --release --uv --quiet
	touch $@
