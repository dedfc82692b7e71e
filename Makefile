PYTHON ?= python3
KAFKA_PORT ?= 9092
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint kafka chaos corpus-kafka bench train monitoring lock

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
	$(BIN)/python -m tests.support.kafka $(KAFKA_PORT)

chaos: .venv/.tools
	$(BIN)/python -m tests.chaos

corpus-kafka: .venv/.tools
	$(BIN)/pytest -s tests/corpus/kafka_in_full.py

bench: .venv/.tools
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.paging_day

train: .venv/.tools
	$(BIN)/python -m training

monitoring: .venv/.tools
	$(BIN)/python -m monitoring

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
