PYTHON ?= python3
BIN := .venv/bin
ENGINE_TESTS := tests/engine tests/properties tests/policy tests/theory

.PHONY: run test test-interpreted lint docs build setup

run: build
	$(BIN)/vecsim run scenarios/highway.yaml --policy ddpg.pt

test: build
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
build: setup
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m compileall -q vecsim agents

setup: .venv/installed

# Compiling is left to `build`, which has the Cython of constraints.txt.
.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	VECSIM_INTERPRETED=1 $(BIN)/python -m pip install --quiet -c constraints.txt -e ".[maps,sumo,dask,minari,onnx,dev]"
	touch $@
