PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint docs gallery snapshots bench

demo: install
	$(BIN)/dualderive examples analytic-centre | $(BIN)/dualderive derive -

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

test: install
	$(BIN)/python -m pytest -q -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: gallery
	$(BIN)/python docs/make_functions.py

gallery: install
	$(BIN)/python docs/make_gallery.py

snapshots: install
	UPDATE_SNAPSHOTS=1 $(BIN)/python -m pytest -q tests/typeset/test_snapshots.py

bench: install
	$(BIN)/python -m pip install --quiet --editable '.[dev,bench]'
	$(BIN)/python benchmarks/run.py
