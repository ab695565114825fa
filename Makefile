PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8000

# Tests run one process per core, so each keeps its linear algebra to one thread.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/python -m pytest -n auto --dist worksteal
ON_DATABASE := tests/storage tests/services tests/jobs tests/web

.PHONY: demo test test-slow test-servers lint calibration bench

demo: .venv/has-runtime
	$(BIN)/leaderboard demo --port $(PORT)

test: .venv/has-test
	$(PYTEST) -m "not (servers or slow or browser)"

test-slow: .venv/has-test
	$(PYTEST) -m "(slow or browser) and not servers"

# Needs PostgreSQL and Redis to be installed. The tests start and stop their own.
test-servers: .venv/has-dev
	$(PYTEST) -m "not servers and not browser" --postgresql $(ON_DATABASE)
	$(PYTEST) -m servers

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

calibration: .venv/has-test
	$(BIN)/python -m benchmarks.calibration

bench: .venv/has-test
	$(BIN)/python -m benchmarks.speed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Leaderboard needs Python 3.11 or newer. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --quiet --editable .
	@touch $@

.venv/has-test .venv/has-dev: .venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --quiet --editable '.[$*]'
	@touch $@
