PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests already run a process on each core.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-quick test-lowest lint bench

demo: $(VENV)/installed
	$(BIN)/gwcatdb demo --out demo

test: $(VENV)/installed-dev
	$(ONE_THREAD) $(BIN)/pytest -n auto --dist worksteal $(TESTS)

# For use between commits: on SQLite alone, without the browser, TeX, other outside programs or the wheel.
test-quick: $(VENV)/installed-dev
	$(ONE_THREAD) $(BIN)/pytest --quick -n auto --dist worksteal $(TESTS)

# Every requirement at the lowest version that pyproject.toml allows, in an environment of its own.
test-lowest:
	$(PYTHON) -m venv $(VENV)-lowest
	sed -n 's/^ *"\([a-z0-9_-]*\)[][a-z]*>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > $(VENV)-lowest/constraints.txt
	$(VENV)-lowest/bin/pip install --quiet --constraint $(VENV)-lowest/constraints.txt --editable '.[dev]'
	$(ONE_THREAD) $(VENV)-lowest/bin/pytest -n auto --dist worksteal $(TESTS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.speed $(SIZES)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
