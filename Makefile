PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-wheel lint bench
.DELETE_ON_ERROR:

run: .venv/has-app  ## Open the dashboard; ARGS="file.csv --port 5007"
	$(BIN)/isopleth $(ARGS)

test: .venv/has-test  ## Run the tests; ARGS go to pytest
	$(BIN)/python -m tests.browser.chromium
	$(BIN)/pytest $(ARGS)

test-wheel: .venv/has-test  ## Build the wheel, and try it in a clean environment
	$(BIN)/python -m tests.browser.chromium
	$(BIN)/pytest tests/install/wheel.py $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench .venv/has-test  ## make bench NAME=stream
	$(BIN)/python -m benchmarks.$(NAME) $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("Isopleth needs Python 3.11 or newer: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.$(if $(filter app,$*),,[$*])'
	touch $@
