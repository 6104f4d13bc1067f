PYTHON ?= python3
BIN := .venv/bin
TSC := npx --yes --package typescript@5.9.3 tsc
BENCHMARKS ?= $(basename $(notdir $(shell grep -l __main__ benchmarks/*.py)))

# A worker takes whole files, and keeps one server and one browser for all of them. WORKERS=0 runs in one process.
WORKERS ?= auto
PYTEST := pytest --numprocesses $(WORKERS) --maxprocesses 8 --dist loadfile --no-loadscope-reorder
unexport PYTHONDONTWRITEBYTECODE  # or every worker and server compiles the package again
CORE := model slicing symbols checks builder matching changes registry released

.PHONY: run test test-quick lint bench pictures test-lowest test-tensorflow test-onnx-suite gauntlet

run: .venv/runs
	$(BIN)/graphtools ui $(ARGS)

# OpenBLAS's idle threads would spin in each of the many processes that the tests start.
test test-quick test-lowest: export OPENBLAS_NUM_THREADS = 1

test: .venv/dev
	$(BIN)/$(PYTEST) $(ARGS)

test-quick: .venv/dev
	$(BIN)/$(PYTEST) $(addprefix tests/,$(CORE)) $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(TSC) --project graphtools/ui/canvas

bench: .venv/dev .venv/bench
	for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name || exit 1; done

pictures: .venv/dev
	$(BIN)/python -m docs.take_pictures

test-onnx-suite: .venv/runs
	$(BIN)/python -m conformance.onnx_suite $(ARGS)

gauntlet: .venv/dev .venv-gauntlet/ready
	.venv-gauntlet/bin/python -m conformance.gauntlet.export $(filter --held-out,$(ARGS))
	.venv-gauntlet/bin/python -m conformance.gauntlet.twins $(filter --held-out,$(ARGS))
	$(BIN)/python -m conformance.gauntlet $(ARGS)

.venv-gauntlet/ready: conformance/gauntlet/requirements.txt
	$(PYTHON) -m venv .venv-gauntlet
	.venv-gauntlet/bin/python -m pip install --quiet --requirement $<
	touch $@

test-lowest: .venv-lowest/ready
	.venv-lowest/bin/$(PYTEST) $(ARGS)

.venv-lowest/ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	sed -E 's/>=([^,]*).*/==\1/' requirements.txt > .venv-lowest/floors.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/floors.txt --editable '.[dev]'
	touch $@

test-tensorflow: .venv/runs .venv-tensorflow/ready
	TF_CPP_MIN_LOG_LEVEL=2 .venv-tensorflow/bin/python -m conformance.real_tensorflow $(BIN)/graphtools

.venv-tensorflow/ready:
	$(PYTHON) -m venv .venv-tensorflow
	.venv-tensorflow/bin/python -m pip install --quiet tensorflow-cpu
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev .venv/bench: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$(@F)]'
	touch $@ .venv/runs
