PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
READY := .venv/.installed
# A file stays on one worker, since its tests share runs. tests/conftest.py orders the files.
PYTEST := $(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-slow test-slurm test-conda lint schema glossary bench

run: $(READY)
	$(BIN)/driftcal run --cores 8

test: $(READY)
	$(PYTEST)

# Real logs, many seeds or repeated runs, the wheel, the papers' studies and the pinned releases.
test-slow: $(READY)
	$(PYTEST) -m slow

# These two need a running Slurm, and conda.
test-slurm: $(READY)
	$(BIN)/pytest -m slurm

test-conda: $(READY)
	$(BIN)/pytest -m conda

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

schema: $(READY)
	$(BIN)/python -m driftcal.schema >config/schema.json

glossary: $(READY)
	$(BIN)/python -m driftcal.reporting.report.glossary >docs/glossary.md

# DATA is a folder with the datasets that docs/performance.md names. ONLY picks some benchmarks.
DATA ?= $(DRIFTCAL_TEST_DATA)
bench: $(READY)
	$(BIN)/python -m pip install --quiet lightgbm==4.7.0
	$(BIN)/python -m benchmarks --data "$(DATA)" $(ONLY)

$(READY): requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@
