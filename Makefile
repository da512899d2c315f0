# Each target sets up what it needs, given Python 3.11 or later, Rust and make.

PYTHON ?= python3
TOOLS := .venvs/tools
DEV := .venvs/dev
FRAMEWORKS := .venvs/frameworks
INSTALL := $(TOOLS)/bin/uv pip install --quiet
CORE := python/hitrate/_core.abi3.so

.PHONY: demo test test-integrations lint bench clean

demo: $(CORE)
	$(DEV)/bin/python examples/digits.py

test: $(CORE)
	cargo test
	$(DEV)/bin/pytest

test-integrations: $(CORE) $(FRAMEWORKS)/.installed
	$(FRAMEWORKS)/bin/pytest tests/integrations

lint: $(CORE)
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(DEV))/bin/python cargo clippy --workspace --all-targets --all-features -- -D warnings
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/ruff check
	$(DEV)/bin/mypy
	$(DEV)/bin/python -m mypy.stubtest hitrate._core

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
$(FRAMEWORKS)/.installed: pyproject.toml | $(CORE)
	test -d $(FRAMEWORKS) || if command -v micromamba >/dev/null; \
		then micromamba create --yes --quiet --prefix $(abspath $(FRAMEWORKS)) --channel conda-forge python=3.11 pytorch-cpu; \
		else $(PYTHON) -m venv --without-pip $(FRAMEWORKS); fi
	$(INSTALL) --python $(FRAMEWORKS) --group frameworks --editable '.[all]'
	touch $@

$(CORE): $(DEV)/.installed Cargo.toml Cargo.lock $(shell find src -name '*.rs')
	PATH="$(abspath $(TOOLS))/bin:$$PATH" VIRTUAL_ENV=$(abspath $(DEV)) $(DEV)/bin/maturin develop --release --uv --quiet
	touch $@
