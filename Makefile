# Each target builds its own environment from uv.lock. Without uv on the PATH, a private copy goes into .tools/.
PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --locked --all-extras

.PHONY: demo test lint docs env

demo: $(UV)
	$(UV) run --locked incident-memory demo $(ARGS)

test: $(UV)
	$(RUN) pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

docs: $(UV)
	$(RUN) python docs/write_reference.py

env: $(UV)
	$(UV) sync --locked --all-extras --all-groups

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.13"
