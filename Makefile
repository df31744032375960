PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
RUNNABLE := .venv/runnable
INSTALLED := .venv/installed

.PHONY: install demo models test lint reference

install: $(INSTALLED)

# The demo needs memline alone. The tests also need the tools, and PyTorch.
$(RUNNABLE): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "memline needs Python 3.11 to 3.14; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

$(INSTALLED): pyproject.toml constraints.txt
	@$(MAKE) --no-print-directory $(RUNNABLE)
	$(PIP) torch
	$(PIP) --editable '.[dev]'
	@touch $@

demo: $(RUNNABLE)
	@$(BIN)/python examples/demo/tour.py

models: $(INSTALLED)
	$(BIN)/python -m tests.support.prepare_models

# The tests fill every core, so NumPy's own threads would only spin.
test: models
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites docs/reference/commands.md and docs/reference/settings.md from the code.
reference: $(INSTALLED)
	$(BIN)/python -m tests.support.reference
