PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test lint

lab: .venv/installed
	$(BIN)/jupyter lab notebooks/1-tour.ipynb --allow-root

test: .venv/installed
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
