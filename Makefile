PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
ENGINE_TESTS := tests/engine tests/properties tests/policy tests/theory

# Python compiles a module when it is first imported, and most of a library's never are.
unexport PYTHONDONTWRITEBYTECODE
PIP := $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt
# Compiling the engine is left to `build`.
INSTALL := VECSIM_INTERPRETED=1 $(PIP) --no-build-isolation -e

.PHONY: run test test-interpreted lint docs build setup

run: build
	$(BIN)/vecsim run scenarios/highway.yaml --policy ddpg.pt

test: setup build
	$(BIN)/python -m pytest

test-interpreted: setup
	VECSIM_INTERPRETED=1 $(BIN)/python -m pytest $(ENGINE_TESTS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/mkdocs build

# Compiles the modules that have changed.
build: .venv/installed
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m compileall -q vecsim agents

setup: .venv/installed-extras

# Only what `make run` needs.
.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) cython setuptools
	$(INSTALL) .
	touch $@

.venv/installed-extras: .venv/installed
	$(INSTALL) ".[maps,sumo,dask,minari,onnx,dev]"
	touch $@
