PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
# A folder of Parquet datasets with a manifest.csv; see docs/benchmarks.md.
CORPUS ?=

.PHONY: install demo test lint bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[cluster,demo,dev]"
	touch $@

.venv/installed-bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	touch $@

demo: install
	$(BIN)/python -m cfmeta.datasets.demo data/demo
	$(BIN)/cfmeta run -c configs/demo.yaml

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks --corpus "$(CORPUS)" $(SUITES)
