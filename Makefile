PYTHON ?= python3
BIN := .venv/bin
PINS := .ci/constraints.txt
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
	--constraints $(PINS) --build-constraints $(PINS)

.PHONY: run test lint bench pins

run: .venv/.app
	@$(BIN)/thinkchain-tui $(ARGS)

test: .venv/.dev
	$(BIN)/python -m tests.support.libraries
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m benchmark $(ARGS)

# Renews the pinned versions, for every platform and every Python from 3.11.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --upgrade pyproject.toml --all-extras --group build --group tool-libraries \
		--universal --python-version 3.11 --fork-strategy fewest \
		--no-header --no-annotate --output-file $(PINS)

# uv is a dependency in any case, and installs the rest many times faster than pip.
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint $(PINS) uv

.venv/.app: pyproject.toml $(PINS) | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: pyproject.toml $(PINS) | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.app
