PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint bench

demo: $(VENV)/.installed
	$(BIN)/stepwell run examples/disk-triage.md

test: $(VENV)/.installed-test
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses=auto --dist=worksteal $(PYTEST_FLAGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One benchmark: make bench NAME=run_overhead
bench: $(VENV)/.installed-test
	$(BIN)/python -m compileall -q src
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python bench/$(or $(NAME),run_overhead).py $(ARGUMENTS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "stepwell needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[llm,mcp,team,$*]'
	@touch $@
