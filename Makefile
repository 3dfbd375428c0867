# Each target does its own set-up. PYTHON is any Python from 3.11 on.
PYTHON ?= python3
BIN := .venv/bin
CLIENTS := tests/server/clients
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench install pins

run: install
	$(BIN)/logitserve serve $(ARGS)

test: .venv/dev $(if $(shell command -v npm),$(CLIENTS)/node_modules)
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: export LOGITSERVE_ACCURACY_DATA ?= $(wildcard ../shared/accuracy)
bench: .venv/bench .venv-mlserver/ready
	$(BIN)/python -m benchmarks $(ARGS)

install: .venv/runtime

# Needs uv. Add ARGS=--upgrade to move to the newest releases.
pins: PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS)
pins:
	$(PIN) pyproject.toml -o requirements/runtime.txt
	$(PIN) requirements/serve.in -c requirements/runtime.txt -o requirements/serve.txt
	$(PIN) requirements/dev.in -c requirements/runtime.txt -o requirements/dev.txt
	$(PIN) requirements/bench.in -c requirements/runtime.txt -c requirements/dev.txt -o requirements/bench.txt
	$(PIN) requirements/mlserver.in -o requirements/mlserver.txt

.venv/runtime: pyproject.toml requirements/runtime.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) -r requirements/runtime.txt
	$(INSTALL) --no-deps --editable .
	touch $@

.venv/dev .venv/bench: .venv/%: requirements/%.txt .venv/runtime
	$(INSTALL) -r $<
	touch $@

$(CLIENTS)/node_modules: $(CLIENTS)/package.json
	cd $(CLIENTS) && npm install --no-audit --no-fund --ignore-scripts
	touch $@

# MLServer needs older versions of our own dependencies.
.venv-mlserver/ready: requirements/mlserver.txt
	$(PYTHON) -m venv .venv-mlserver
	.venv-mlserver/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@
