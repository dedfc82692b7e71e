PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint kafka chaos bench train lock

demo: .venv/.product
	$(BIN)/turnwatch demo

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: .venv/.tools
	$(BIN)/python -m tests.support.kafka

chaos: .venv/.tools
	$(BIN)/python -m tests.chaos

bench: .venv/.tools
	$(BIN)/python -m benchmarks

train: .venv/.tools
	$(BIN)/python -m training

lock: .venv/.tools
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.tools: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/.product
