PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
TESTS ?= tests

.PHONY: demo test test-lowest lint generated benchmark

demo: .venv/installed
	$(BIN)/causaldask demo

# Idle BLAS threads are told to sleep at once, or they spin on the other test process's core.
test: .venv/installed
	OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest -n 2 --dist loadfile $(TESTS)

# The same tests with the oldest version of each dependency that pyproject.toml allows.
test-lowest: .venv/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct pyproject.toml > $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(LOWEST) --requirement $(LOWEST)/pins.txt --editable ".[dev]" pip
	$(LOWEST)/bin/pytest -n 2 --dist loadfile $(TESTS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/installed
	$(BIN)/python docs/write_reference.py
	$(BIN)/python docs/write_stub.py

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

# pip would compile on one core, and not the editable package. Some libraries ship files that do not compile.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	-$(BIN)/python -m compileall -qq -j0 .venv/lib causaldask
	touch $@
