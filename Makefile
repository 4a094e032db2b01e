# Each target sets up .venv by itself. `make train ARGS="--seed 2"` passes flags on.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: train test lint bench extras

train: .venv/.base
	$(BIN)/python train.py configs/two_players.toml $(ARGS)

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The outside RL libraries, which the adapters' tests and the examples use.
extras: .venv/.extras

bench: .venv/.base .venv-peers/.peers
	$(BIN)/python benchmarks/speed.py --peers $(subst .venv,.venv-peers,$(BIN))/python $(ARGS)

.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable ".[dev]"
	$(BIN)/python -m compileall -q escoba_env agents
	touch $@

.venv/.extras: .venv/.dev
	$(INSTALL) --editable ".[sb3,tianshou,torchrl,openspiel]"
	touch $@

.venv-peers/.peers: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	$(subst .venv,.venv-peers,$(BIN))/python -m pip install --quiet --requirement $<
	touch $@
