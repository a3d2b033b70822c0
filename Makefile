# Each target sets up what it needs: the environment in .venv, and a browser.
PYTHON ?= python3
BIN := .venv/bin
# mypy and import-linter read folders, so they get the package laid out as it installs.
TREE := .venv/tree
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable
BUILT_FROM := pyproject.toml $(wildcard search/engine/kernels/*.[ch] indexer/classifier/*.c) \
	$(wildcard indexer/rendering/estimate/*flow.p* search/words/*kernel.p*)

.PHONY: demo test lint setup

demo: .venv/usable
	@bash scripts/install-browser $(BIN)/python
	@$(BIN)/websim demo

test: setup
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf $(TREE) && mkdir $(TREE) && cp -pR websim $(TREE) && cp -pR indexer search $(TREE)/websim
	cd $(TREE) && ../bin/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache websim
	cd $(TREE) && ../bin/lint-imports --config ../../pyproject.toml --no-cache

setup: .venv/installed
	@bash scripts/install-browser $(BIN)/python

.venv/usable: $(BUILT_FROM)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "websim needs Python 3.11 or later; try: make PYTHON=python3.11")'
	@echo "Installing websim into .venv."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) .
	@touch $@

.venv/installed: .venv/usable
	@echo "Installing the development tools."
	@$(INSTALL) '.[dev]'
	@touch $@
